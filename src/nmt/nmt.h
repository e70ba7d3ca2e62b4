#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

// The installed library: it loads a model and translates. Errors are std::exceptions with a message for the user.
namespace nmt {

struct LoadSettings {
  int threads = 0;  // With 0, it decides as nmt-translate does.
  int gpuid = 0;    // GPUs count from 1, and 0 is the CPU.
};

// Each has the meaning of nmt-translate's flag.
struct TranslateSettings {
  int beam_size = 5;
  bool split_sentences = false;
  bool protect = false;
  std::vector<std::string> protect_patterns;
  std::map<std::string, std::string> glossary;  // It gives each source term its target.
};

struct Translation {
  std::string text;
  double score = 0;  // The score is the translation's log-probability.
};

// Use each model from one thread at a time.
class __attribute__((visibility("default"))) TranslationModel {
 public:
  // `path` is a checkpoint, or a file of nmt-export.
  explicit TranslationModel(const std::string& path, const LoadSettings& settings = {});
  ~TranslationModel();
  TranslationModel(TranslationModel&&) noexcept;
  TranslationModel& operator=(TranslationModel&&) noexcept;

  // Each sentence is UTF-8, written as in training, with at most 1,000 tokens. An empty one gives an empty text.
  [[nodiscard]] std::vector<Translation> translate(const std::vector<std::string>& sentences, int beam_size = 5);
  // It throws for a line whose terms or spans cannot all be honoured, such as one past their limits.
  [[nodiscard]] std::vector<Translation> translate(const std::vector<std::string>& lines,
                                                   const TranslateSettings& settings);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace nmt

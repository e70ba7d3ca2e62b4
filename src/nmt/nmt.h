#pragma once

#include <memory>
#include <string>
#include <vector>

// The installed library: it loads a model and translates. Errors are std::exceptions with a message for the user.
namespace nmt {

struct LoadSettings {
  int threads = 0;  // With 0, it decides as nmt-translate does.
  int gpuid = 0;    // GPUs count from 1, and 0 is the CPU.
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

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace nmt

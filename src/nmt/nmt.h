#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

// The installed library, which loads a model and translates. Errors are std::exceptions with a message for the user.
// A setting has the meaning of nmt-translate's flag of its name.
namespace nmt {

struct LoadSettings {
  int threads = 0;        // With 0, the number is chosen as nmt-translate chooses it.
  int gpuid = 0;          // GPUs count from 1, and 0 is the CPU.
  std::string precision;  // With none, files in int8 run in int8, and others in fp32.
  bool shortlist = false;
  std::string target_subdict;
  std::vector<std::string> ensemble;  // These further models decode together with the first.
  std::string backend = "cpu";        // With "opencl", gpuid picks among the OpenCL devices.
};

struct TranslateSettings {
  int beam_size = 5;                    // With 5, the search is the one that the model was tuned for.
  std::optional<bool> split_sentences;  // Unless they are set, both are true for a model of plain text.
  std::optional<bool> protect;
  std::vector<std::string> protect_patterns;
  std::map<std::string, std::string> glossary;  // The glossary gives each source term its target.
  std::string src_lang;
  int max_sent_length = 250;
  int batch_size = 30;
  // A strict call throws for a line that it cannot honour in full, such as one whose terms are not all kept. Any other
  // call gives that line a notice.
  bool strict = true;
  bool html = false;     // Each line is a page of HTML, or a fragment of one.
  std::string tgt_lang;  // A model of several target languages needs it.
  std::optional<int> mbr;
};

struct Translation {
  // What the user should know, such as that the vocabulary lacks a word. The guide to translating lists the kinds.
  struct Notice {
    std::string kind;
    std::string text;
  };

  std::string text;
  double score = 0;        // The score is the translation's log-probability.
  bool truncated = false;  // The translation reached its length limit, and had to end.
  std::vector<Notice> notices;
  double confidence = 1;  // From 0 to 1. The lowest values of a model mark its likeliest mistakes.
};

// Use each model from one thread at a time.
class __attribute__((visibility("default"))) TranslationModel {
 public:
  // `path` is a checkpoint, a file of nmt-export, or the prefix of a run, which finds its best or else its latest.
  explicit TranslationModel(const std::string& path, const LoadSettings& settings = {});
  ~TranslationModel();
  TranslationModel(TranslationModel&&) noexcept;
  TranslationModel& operator=(TranslationModel&&) noexcept;

  // Returns the files that were loaded.
  [[nodiscard]] const std::vector<std::string>& files() const;

  // Each line is UTF-8, written as in training. An empty one gives an empty text.
  [[nodiscard]] std::vector<Translation> translate(const std::vector<std::string>& lines,
                                                   const TranslateSettings& settings = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace nmt

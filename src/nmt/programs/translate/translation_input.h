#pragma once

#include <exception>
#include <optional>
#include <string>
#include <vector>
#include "nmt/programs/translate/translate_options.h"
#include "nmt/text/sentence_reader.h"

namespace nmt {

// Consecutive lines of the input.
struct InputWindow {
  std::int64_t first_line = 0;
  std::vector<std::string> sources;
  std::vector<std::string> references;  // It is empty without -tgt.
};

// Reads the sentences to translate, with their references if there are any.
class TranslationInput {
 public:
  TranslationInput(const TranslateOptions& options, Log& log);

  // Reads up to `size` lines, without waiting for more once it has one. The window is empty at the end.
  InputWindow next_window(int size);

  void warn_of_cut_lines(std::int64_t first_line, const std::vector<TextTranslation>& translations) const;
  void warn_of_invalid_lines() const;

 private:
  SentenceReader source_;
  std::optional<SentenceReader> target_;
  Log& log_;
  std::exception_ptr failure_;  // It is held back until the good lines before it are translated.
};

}  // namespace nmt

#pragma once

#include <optional>

#include "nmt/text/sentence_reader.h"
#include "nmt/translate/translate_options.h"
#include "nmt/translate/translated_line.h"

namespace nmt {

// Longer input lines are cut, with a warning, which bounds a batch's memory.
constexpr int kMaxInputTokens = 1000;

// The sentences to translate, with their references if there are any.
class TranslationInput {
 public:
  TranslationInput(const TranslateOptions& options, Log& log);

  // Up to `size` lines, without waiting for more once there is one. Empty at the end.
  std::vector<TranslatedLine> next_lines(int size, const Vocabularies& vocabularies);
  void warn_of_invalid_lines() const;

 private:
  [[nodiscard]] Sentence sentence(const SentenceReader& reader, const Segmenter& segmenter,
                                  const Vocabulary& vocabulary) const;

  SentenceReader source_;
  std::optional<SentenceReader> target_;
  Log& log_;
  std::exception_ptr failure_;  // held back until the good lines before it are translated
};

}  // namespace nmt

#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "nmt/io/line_faults.h"
#include "nmt/programs/translate/translation_input.h"
#include "nmt/text/token_survey.h"

namespace nmt {

// Tells of whatever text is lost on its way through the model: long lines, unknown words, and translations that were
// cut.
class TranslationWarnings {
 public:
  // `longest_source` is the model's in training, or 0 if that is unknown.
  TranslationWarnings(const TranslateOptions& options, const TranslationInput& input, int longest_source, Log& log)
      : options_(options), input_(input), longest_source_(longest_source), log_(log) {}

  void add(const InputWindow& window, const std::vector<TextTranslation>& translations);
  void finish(const Vocabularies& vocabularies) const;

 private:
  void add_line(std::int64_t line, const TextTranslation& translation);
  void warn_of_idle_lists(const Vocabularies& vocabularies) const;
  void add_text(int file, std::int64_t line, const TokenizedText& text);

  const TranslateOptions& options_;
  const TranslationInput& input_;
  int longest_source_;
  Log& log_;
  std::int64_t lines_ = 0;
  std::array<TokenSurvey, 2> surveys_;  // The source has one survey, and the first reference the other.
  LineFaults truncated_;
  LineFaults replaced_;
  LineFaults empty_;
  LineFaults long_;
  LineFaults unknown_labels_;
  LineFaults copied_;
  std::int64_t matched_terms_ = 0;
};

}  // namespace nmt

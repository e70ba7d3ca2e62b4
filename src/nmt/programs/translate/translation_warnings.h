#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include <set>
#include <string>
#include "nmt/io/line_faults.h"
#include "nmt/programs/translate/translation_input.h"
#include "nmt/text/token_survey.h"

namespace nmt {

// Logs the translations' notices: at once where a request was not honoured, and else once for each kind, at the end.
class TranslationWarnings {
 public:
  TranslationWarnings(const TranslateOptions& options, const PreparedCall& call, const TranslationInput& input,
                      Log& log)
      : options_(options), call_(call), input_(input), log_(log) {}

  void add(const InputWindow& window, const std::vector<TextTranslation>& translations);
  void finish(const Vocabularies& vocabularies) const;
  [[nodiscard]] bool all_lines_failed() const { return lines_ > 0 && failed_lines_ == lines_; }
  void require_no_failed_line() const;

 private:
  void add_notes(const RequestNotes& notes);
  void add_line(const TextTranslation& translation);

  const TranslateOptions& options_;
  const PreparedCall& call_;
  const TranslationInput& input_;
  Log& log_;
  std::int64_t lines_ = 0;
  std::int64_t failed_lines_ = 0;
  std::set<std::string> unknown_keys_;
  std::array<TokenSurvey, 2> surveys_;  // The source has one survey, and the first reference the other.
  std::map<NoticeKind, LineFaults> notices_;
  std::int64_t matched_terms_ = 0;
};

}  // namespace nmt

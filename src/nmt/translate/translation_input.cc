#include "nmt/translate/translation_input.h"

#include "nmt/errors.h"

namespace nmt {

TranslationInput::TranslationInput(const TranslateOptions& options, Log& log) : source_(options.source), log_(log) {
  if (options.target.empty()) return;
  target_.emplace(options.target);
  // In files, a mismatch is found before any work. In a pipe it shows at the end.
  if (!can_read_twice(options.source) || !can_read_twice(options.target)) return;
  SentenceReader source(options.source);
  SentenceReader target(options.target);
  while (next_pair(source, target)) {
  }
}

std::vector<TranslatedLine> TranslationInput::next_lines(int size, const Vocabularies& vocabularies) {
  if (failure_) std::rethrow_exception(failure_);
  std::vector<TranslatedLine> lines;
  try {
    while (std::ssize(lines) < size && (lines.empty() || source_.ready()) &&
           (target_ ? next_pair(source_, *target_) : source_.next())) {
      lines.push_back({source_.line_number(), sentence(source_, vocabularies.source_segmenter, vocabularies.source),
                       target_ ? sentence(*target_, vocabularies.target_segmenter, vocabularies.target) : Sentence{}});
    }
  } catch (const Error&) {
    if (lines.empty()) throw;
    failure_ = std::current_exception();
  }
  return lines;
}

void TranslationInput::warn_of_invalid_lines() const {
  source_.warn_of_invalid_lines(log_);
  if (target_) target_->warn_of_invalid_lines(log_);
}

Sentence TranslationInput::sentence(const SentenceReader& reader, const Segmenter& segmenter,
                                    const Vocabulary& vocabulary) const {
  Sentence result{join_words(reader.tokens()), segmenter.split(reader.tokens())};
  if (result.tokens.size() > kMaxInputTokens) {
    log_.warning("{}, line {}: {} tokens, cut at the limit of {}", reader.name(), reader.line_number(),
                 result.tokens.size(), kMaxInputTokens);
    result.tokens = {result.tokens.begin(), result.tokens.begin() + kMaxInputTokens};
  }
  for (const std::string& token : result.tokens) result.ids.push_back(vocabulary.id(token));
  return result;
}

}  // namespace nmt

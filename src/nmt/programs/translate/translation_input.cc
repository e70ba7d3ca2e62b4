#include "nmt/programs/translate/translation_input.h"

#include "nmt/base/errors.h"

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

InputWindow TranslationInput::next_window(int size) {
  if (failure_) std::rethrow_exception(failure_);
  InputWindow window{source_.line_number() + 1};
  try {
    while (std::ssize(window.sources) < size && (window.sources.empty() || source_.ready()) &&
           (target_ ? next_pair(source_, *target_) : source_.next())) {
      window.sources.push_back(source_.text());
      if (target_) window.references.push_back(target_->text());
    }
  } catch (const Error&) {
    if (window.sources.empty()) throw;
    failure_ = std::current_exception();
  }
  return window;
}

void TranslationInput::warn_of_cut_lines(std::int64_t first_line,
                                         const std::vector<TextTranslation>& translations) const {
  for (int i = 0; i < std::ssize(translations); ++i) {
    const auto check = [&](const SentenceReader& reader, const TokenizedText& text) {
      if (text.uncut_length <= kMaxInputTokens) return;
      log_.warning("{}, line {}: {} tokens, cut at the limit of {}", reader.name(), first_line + i, text.uncut_length,
                   kMaxInputTokens);
    };
    check(source_, translations[i].source);
    if (target_) check(*target_, translations[i].reference);
  }
}

void TranslationInput::warn_of_invalid_lines() const {
  source_.warn_of_invalid_lines(log_);
  if (target_) target_->warn_of_invalid_lines(log_);
}

}  // namespace nmt

#include "nmt/programs/translate/translation_warnings.h"

namespace nmt {

void TranslationWarnings::add(std::int64_t first_line, const std::vector<TextTranslation>& translations) {
  std::int64_t line = first_line;
  for (const TextTranslation& translation : translations) {
    add_text(0, line, translation.source);
    add_text(1, line, translation.reference);
    if (translation.best().truncated) truncated_.add(line, "the translation was cut at -max_sent_length");
    const bool is_empty = translation.best().text.empty() && !translation.source.ids.empty();
    if (is_empty || translation.best().was_empty)
      (is_empty ? empty_ : replaced_).add(line, "the model's translation was empty");
    lines_ = line++;
  }
}

void TranslationWarnings::add_text(int file, std::int64_t line, const TokenizedText& text) {
  for (std::size_t i = 0; i < text.ids.size(); ++i) surveys_.at(file).add(text.tokens[i], text.ids[i] != kUnknown);
  if (text.uncut_length <= kMaxInputTokens) return;
  log_.warning("{}, line {}: {} tokens, cut at the limit of {}", input_.name(file), line, text.uncut_length,
               kMaxInputTokens);
}

void TranslationWarnings::finish(const Vocabularies& vocabularies) const {
  const std::string& source = input_.name(0);
  surveys_[0].unknown().report(source, "source", log_);
  if (!options_.targets.empty()) surveys_[1].unknown().report(input_.name(1), "target", log_);
  if (!vocabularies.source_segmenter.subwords && surveys_[0].lacks_spaces()) {
    log_.warning(
        "{} has no spaces between its words, and the model has no subwords. Segment it as the training text was",
        source);
  }
  truncated_.warn(source, lines_,
                  fmt::format("Raise that from {}, unless the model repeats itself", options_.search.max_sent_length),
                  log_);
  replaced_.warn(source, lines_, "Its best one with some text stands there", log_);
  empty_.warn(source, lines_,
              vocabularies.rules >= TextRules::v2 ? "The options leave it no token with some text"
                                                  : "Its subwords spell only spaces",
              log_);
}

}  // namespace nmt

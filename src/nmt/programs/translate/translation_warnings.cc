#include "nmt/programs/translate/translation_warnings.h"

namespace nmt {

void TranslationWarnings::add(const InputWindow& window, const std::vector<TextTranslation>& translations) {
  for (int i = 0; i < std::ssize(translations); ++i) {
    lines_ = window.first_line + i;
    if (!window.notes[i].error.empty()) log_.warning("{}, line {}: {}", input_.name(0), lines_, window.notes[i].error);
    add_line(lines_, translations[i]);
  }
}

void TranslationWarnings::add_line(std::int64_t line, const TextTranslation& translation) {
  add_text(0, line, translation.source);
  add_text(1, line, translation.reference);
  if (std::ranges::count(translation.source.labels, kUnknown) > 0)
    unknown_labels_.add(line, "a label is not in its vocabulary");
  if (options_.score_only) return;
  for (const std::string& warning : translation.warnings)
    log_.warning("{}, line {}: {}", input_.name(0), line, warning);
  matched_terms_ += translation.matched_terms;
  if (translation.best().truncated) {
    truncated_.add(line, options_.search.max_length_ratio > 0
                             ? "the translation was cut at -max_length_ratio or -max_sent_length"
                             : "the translation was cut at -max_sent_length");
  }
  const bool is_empty = translation.best().text.empty() && !translation.source.ids.empty();
  if (is_empty || translation.best().was_empty)
    (is_empty ? empty_ : replaced_).add(line, "the model's translation was empty");
  if (!translation.copied_word.empty())
    copied_.add(line, fmt::format("'{}' has letters that the model lacks", shown_token(translation.copied_word)));

  constexpr double kFarLonger = 1.25;
  const std::size_t tokens = translation.source.uncut_length;
  if (longest_source_ > 0 && static_cast<double>(tokens) > kFarLonger * longest_source_)
    long_.add(line, fmt::format("{} tokens, where the model was trained on at most {}", tokens, longest_source_));
}

void TranslationWarnings::warn_of_idle_lists(const Vocabularies& vocabularies) const {
  if (options_.glossary && options_.glossary->size() > 0 && lines_ > 0 && matched_terms_ == 0)
    log_.warning("No term of {} was found. Terms match in their own case and spelling", options_.terms_file());
  if (options_.phrase_table.empty() || options_.lexical_constraints) return;
  const char* reason = vocabularies.target_segmenter.subwords ? "a model with subwords has no need to write one"
                       : options_.search.max_num_unks == 0    ? "-max_num_unks 0 allows none"
                                                              : nullptr;
  if (reason != nullptr)
    log_.warning("-phrase_table has no effect: it only replaces an <unk>, and {}. Give the file to -glossary", reason);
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
  long_.warn(source, lines_,
             options_.split_sentences ? "Parts of such a sentence may be lost"
                                      : "Parts may be lost. If these are several sentences, add -split_sentences",
             log_);
  unknown_labels_.warn(source, lines_, "The model sees each as <unk>", log_);
  copied_.warn(source, lines_, "-protect copies such words untranslated", log_);
  warn_of_idle_lists(vocabularies);
  truncated_.warn(
      source, lines_,
      options_.search.max_length_ratio > 0
          ? "Raise them, unless the model repeats itself"
          : fmt::format("Raise that from {}, unless the model repeats itself", options_.search.max_sent_length),
      log_);
  replaced_.warn(source, lines_, "Its best one with some text stands there", log_);
  empty_.warn(source, lines_, "The options leave it no token with some text", log_);
}

}  // namespace nmt

#include "nmt/programs/translate/translation_warnings.h"

namespace nmt {
namespace {

std::string consequence_of(NoticeKind kind, const PreparedCall& call) {
  const SearchOptions& search = call.options.search;
  switch (kind) {
    case NoticeKind::truncated:
      return search.max_length_ratio > 0
                 ? "Raise them, unless the model repeats itself"
                 : fmt::format("Raise that from {}, unless the model repeats itself", search.max_sent_length);
    case NoticeKind::long_source:
      return call.splitter ? "Such a translation may be clumsy, or lack some words"
                           : "Parts may be lost. If these are several sentences, add -split_sentences";
    case NoticeKind::unknown_labels:
      return "The model sees each as <unk>";
    case NoticeKind::copied_word:
      return "Such words are copied untranslated";
    case NoticeKind::was_empty:
      return "Its best one with some text stands there";
    default:
      return "Such a translation may be wrong";
  }
}

}  // namespace

void TranslationWarnings::add(const InputWindow& window, const std::vector<TextTranslation>& translations) {
  for (int i = 0; i < std::ssize(translations); ++i) {
    lines_ = window.requests[i].number;
    add_notes(window.notes[i]);
    add_line(translations[i]);
  }
}

void TranslationWarnings::add_notes(const RequestNotes& notes) {
  constexpr std::size_t kMostNamedKeys = 20;
  if (!notes.error.empty()) {
    ++failed_lines_;
    log_.warning("{}, line {}: {}", input_.name(0), lines_, notes.error);
  }
  for (const std::string& key : notes.unknown_keys) {
    if (unknown_keys_.size() == kMostNamedKeys || !unknown_keys_.insert(key).second) continue;
    log_.warning("{}, line {}: the key '{}' is ignored, here and later. A request has text, prefix, terms and id",
                 input_.name(0), lines_, key);
  }
}

void TranslationWarnings::require_no_failed_line() const {
  if (failed_lines_ > 0)
    throw Error("{}: {} of {} lines could not be translated", input_.name(0), failed_lines_, lines_);
}

// Unknown tokens are shown by the surveys, as a share of the whole input.
void TranslationWarnings::add_line(const TextTranslation& translation) {
  for (const auto& [file, text] : {std::pair(0, &translation.source), {1, &translation.reference}}) {
    for (std::size_t i = 0; i < text->ids.size(); ++i) surveys_.at(file).add(text->tokens[i], text->ids[i] != kUnknown);
  }
  matched_terms_ += translation.matched_terms;
  for (const Notice& notice : translation.notices) {
    if (notice.denies_request()) {
      log_.warning("{}, line {}: {}", input_.name(notice.is_about_reference ? 1 : 0), lines_, notice.text);
    } else if (notice.kind != NoticeKind::unknown_tokens) {
      notices_[notice.kind].add(lines_, notice.text);
    }
  }
}

void TranslationWarnings::finish(const Vocabularies& vocabularies) const {
  const std::string& source = input_.name(0);
  surveys_[0].unknown().report(source, "source", log_);
  if (!options_.targets.empty()) surveys_[1].unknown().report(input_.name(1), "target", log_);
  if (!vocabularies.source_segmenter.cuts_words() && surveys_[0].lacks_spaces()) {
    log_.warning(
        "{} has no spaces between its words, and the model has no subwords. Segment it as the training text was",
        source);
  }
  if (call_.glossary && call_.glossary->size() > 0 && lines_ > 0 && matched_terms_ == 0)
    log_.warning("No term of {} was found. Terms match in their own case and spelling", call_.options.terms_file());
  for (const auto& [kind, lines] : notices_) lines.warn(source, lines_, consequence_of(kind, call_), log_);
}

}  // namespace nmt

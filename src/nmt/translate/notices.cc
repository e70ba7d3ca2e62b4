#include "nmt/translate/notices.h"

#include <algorithm>
#include <array>

#include "nmt/text/token_survey.h"
#include "nmt/translate/translation_types.h"

namespace nmt {

std::string_view Notice::name() const {
  constexpr std::array kNames{"cut",
                              "untranslated",
                              "unmet_constraint",
                              "lost_placeholder",
                              "invented_span",
                              "truncated",
                              "unknown_tokens",
                              "unknown_labels",
                              "unknown_output",
                              "long_source",
                              "loop",
                              "copied_word",
                              "was_empty",
                              "empty"};
  static_assert(kNames.size() == static_cast<std::size_t>(NoticeKind::empty) + 1);
  return kNames.at(static_cast<std::size_t>(kind));
}

void add_final_notices(TextTranslation& translation, const CallOptions& options, int longest_source) {
  using enum NoticeKind;
  const TokenizedText& source = translation.source;
  for (const auto& [what, tokens] :
       {std::pair("sentence", source.uncut_length), {"reference", translation.reference.uncut_length}}) {
    if (tokens <= kMaxInputTokens) continue;
    translation.note(cut, "a {} of {} tokens was cut at the limit of {}", what, tokens, kMaxInputTokens);
    translation.notices.back().is_about_reference = what == std::string_view("reference");
  }
  if (const auto first = std::ranges::find(source.ids, kUnknown); first != source.ids.end()) {
    translation.note(unknown_tokens, "the vocabulary lacks {} of {} tokens, such as '{}'",
                     std::ranges::count(source.ids, kUnknown), source.ids.size(),
                     shown_token(source.tokens[first - source.ids.begin()]));
  }
  if (std::ranges::count(source.labels, kUnknown) > 0)
    translation.note(unknown_labels, "a label is not in its vocabulary");
  if (options.score_only) return;

  // The model has had no say in a line of words that was copied.
  const bool is_copied = translation.has(untranslated) || (translation.has(copied_word) && source.ids.empty());
  for (TextHypothesis& hypothesis : translation.hypotheses) hypothesis.confidence *= is_copied ? 0 : 1;

  constexpr double kFarLonger = 1.25;
  if (longest_source > 0 && static_cast<double>(source.uncut_length) > kFarLonger * longest_source) {
    translation.note_once(long_source, "{} tokens, where the model was trained on at most {}", source.uncut_length,
                          longest_source);
  }
  const TextHypothesis& best = translation.best();
  if (std::ranges::count(best.tokens, kSpecialWords[kUnknown]) > 0)
    translation.note(unknown_output, "the model wrote <unk> for something that its vocabulary lacks");
  if (best.truncated) {
    translation.note(truncated, "the translation was cut at {}-max_sent_length",
                     options.search.max_length_ratio > 0 ? "-max_length_ratio or " : "");
  }
  const bool is_empty = best.text.empty() && !source.ids.empty();
  if (is_empty || best.was_empty)
    translation.note_once(is_empty ? empty : was_empty, "the model's translation was empty");
}

}  // namespace nmt

#include "nmt/translate/target_sentence.h"

#include <algorithm>

#include "nmt/text/token_survey.h"
#include "nmt/translate/span_placement.h"
#include "nmt/unicode/characters.h"
#include "nmt/unicode/letter_case.h"

namespace nmt {
namespace {

// Finds what the model wrote itself and would pass for a span: any markup, placeholder or address, a second copy of
// another span, and a < that could begin a tag with what follows it, even in a later sentence.
std::vector<TextRange> invented_spans(std::string_view text, std::string_view source, const Finishing& finishing) {
  std::vector<TextRange> invented;
  for (const Span& span : finishing.find_spans(text)) {
    if (span.kind < SpanKind::user_pattern || finishing.own_spans.contains(span.of(text)))
      invented.push_back({span.begin, span.end});
  }
  const bool source_compares = source.find('<') != std::string_view::npos;
  for (std::size_t at = 0; (at = text.find('<', at)) != std::string_view::npos; ++at) {
    const int next = first_character(text.substr(at + 1));
    const bool compares = next == ' ' || next == '=' || has_category(next, "N");
    if (!source_compares || !compares) invented.push_back({at, at + 1});
  }
  return invented;
}

// Removes the units of the first invented span, but no slot, and of the prefix only markup. Returns that span, or
// nothing.
std::string remove_invented_span(std::vector<TargetUnit>& units, std::string_view source, const Finishing& finishing) {
  std::string text;
  std::vector<TextRange> ranges;
  for (const TargetUnit& unit : units) {
    if (unit.follows_space) text += ' ';
    ranges.push_back({text.size(), text.size() + unit.text.size()});
    text += unit.text;
  }
  for (const TextRange span : invented_spans(text, source, finishing)) {
    const std::size_t before = units.size();
    for (std::size_t i = before; i-- > 0;) {
      if (units[i].slot != nullptr || (units[i].is_in_prefix && span.of(text)[0] != '<') ||
          ranges[i].end <= span.begin || ranges[i].begin >= span.end)
        continue;
      if (i + 1 < units.size() && is_word_character(first_character(units[i + 1].text)))
        units[i + 1].follows_space = units[i + 1].follows_space || units[i].follows_space;
      units.erase(units.begin() + static_cast<std::ptrdiff_t>(i));
    }
    if (units.size() < before) return std::string(span.of(text));
  }
  return {};
}

void restore_capitals(std::vector<TargetUnit>& units, const Sentence& sentence, const Vocabulary& target) {
  const PlainSpelling& spelling = sentence.spelling;
  const auto is_free = [](const TargetUnit& unit) {
    return !unit.is_in_prefix && (unit.slot != nullptr ? unit.slot->follows_case : !find_placeholder(unit.text));
  };
  for (TargetUnit& unit : units) {
    const auto is_attended = [&](TokenRange run) { return unit.attention_to(run) > 0.5F; };
    if (is_free(unit) && (spelling.is_in_capitals || std::ranges::any_of(sentence.capitals, is_attended)))
      unit.text = to_upper(unit.text);
  }
  if (units.empty() || units[0].is_in_prefix) return;
  // A name or a German noun has no form in lower case among the target's pieces.
  if (const std::string lower = to_lower(units[0].text);
      spelling.gained_first_capital && units[0].slot == nullptr && target.has(std::string(kSpaceMark) + lower))
    units[0].text = lower;
  // A term with capitals of its own, such as iPhone, stays as it is.
  if (!is_capital(first_character(sentence.text))) return;
  const Slot* slot = units[0].slot;
  if (slot != nullptr ? slot->kind == Slot::Kind::term && count_letters(slot->text).upper == 0
                      : spelling.lost_first_capital)
    units[0].text = capitalised(units[0].text);
}

// The model ends every translation as a sentence, but a part of one ends as its source does.
void end_as_part(std::vector<TargetUnit>& units, std::string_view source) {
  const auto is_full_stop = [](int code) { return code == '.' || code == U'。'; };
  const int last = last_character(source);
  if (units.size() < 2 || units.back().slot != nullptr || character_count(units.back().text) != 1 ||
      !is_full_stop(first_character(units.back().text)) || is_full_stop(last))
    return;
  if (last == ',' || last == ';' || last == ':' || last == U'、' || last == U'，') {
    units.back().text = units.back().text != "." ? "、" : last == ';' || last == ':' ? to_utf8(last) : ",";
  } else {
    units.pop_back();
  }
}

// Labels lie between the words of a text with features, whose tokens then do not spell it.
bool needs_units(const Sentence& sentence, const Finishing& finishing) {
  const PlainSpelling& spelling = sentence.spelling;
  return !finishing.vocabularies.has_features() && !finishing.form.detokenizes() &&
         (finishing.find_spans || !sentence.slots.empty() || !sentence.hidden.empty() || sentence.is_unfinished ||
          spelling.is_in_capitals || !spelling.capitals.empty() || spelling.lost_first_capital ||
          spelling.gained_first_capital);
}

}  // namespace

void finish_sentence(Sentence& sentence, const Finishing& finishing, TextTranslation& translation) {
  if (sentence.hypotheses.empty()) return;
  for (const std::string& loss : sentence.values.losses(sentence.hypotheses[0].text))
    translation.note(NoticeKind::lost_placeholder, "{}", loss);
  if (finishing.protects && !has_digit(sentence.hypotheses[0].text) &&
      find_letter(sentence.hypotheses[0].text) == std::string::npos)
    translation.note_once(NoticeKind::empty, "the model's translation of '{}' has no word", shown_token(sentence.text));
  if (!sentence.loop.empty())
    translation.note_once(NoticeKind::loop, "the model repeated '{}', which is kept once", shown_token(sentence.loop));

  for (TextHypothesis& hypothesis : sentence.hypotheses) {
    if (!needs_units(sentence, finishing)) {
      hypothesis.text = finishing.form.finish(hypothesis.text, sentence.values);
      continue;
    }
    std::vector<TargetUnit> units = target_units(hypothesis, sentence, finishing.vocabularies);
    for (std::string invented;
         finishing.find_spans && !(invented = remove_invented_span(units, sentence.source.text, finishing)).empty();) {
      if (&hypothesis != sentence.hypotheses.data()) continue;
      translation.note_once(NoticeKind::invented_span,
                            "the model wrote '{}', which would pass for a protected span and is left out",
                            shown_token(invented));
    }
    if (sentence.is_unfinished) end_as_part(units, sentence.text);
    restore_capitals(units, sentence, finishing.vocabularies.target);
    for (TargetUnit& unit : units) unit.text = finishing.form.finish(unit.text, sentence.values);
    AlignedText placed = place_spans(sentence, std::move(units));
    hypothesis.text = std::move(placed.text);
    hypothesis.alignment = std::move(placed.links);
  }
}

}  // namespace nmt

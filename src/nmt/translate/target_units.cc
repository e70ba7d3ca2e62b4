#include "nmt/translate/target_units.h"

#include <algorithm>
#include <numeric>

#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

// Whether a span may stand between these two parts of a text. A hyphen, an apostrophe or a decimal point binds the
// word characters around it.
bool is_unit_border(std::string_view left, std::string_view right) {
  if (right.empty() || right.starts_with(' ')) return true;
  const int last = last_character(left);
  const int first = first_character(right);
  if (has_category(first, "M") || has_category(first, "Cf") || (is_word_character(last) && is_word_character(first)))
    return false;
  if (is_word_character(last)) return !is_word_character(first_character(right.substr(1)));
  return !is_word_character(first) || !is_word_character(last_character(left.substr(0, left.size() - 1)));
}

bool is_inside_slot(int token, const std::vector<TokenRange>& slots) {
  return std::ranges::any_of(slots, [&](TokenRange slot) { return slot.first < token && token < slot.end; });
}

bool is_at_slot(int token, const std::vector<TokenRange>& slots) {
  return std::ranges::any_of(slots, [&](TokenRange slot) { return token == slot.first || token == slot.end; });
}

void attend_only_to(int token, TargetUnit& unit) {
  for (int j = 0; j < std::ssize(unit.attention_before); ++j) unit.attention_before[j] = j > token ? 1 : 0;
}

TargetUnit make_unit(std::string_view text, TokenRange tokens, const TextHypothesis& hypothesis,
                     const Sentence& sentence, const std::vector<int>& source_words) {
  const std::size_t sources = source_words.size();
  TargetUnit unit{.text = std::string(trimmed(text)),
                  .follows_space = text.starts_with(' '),
                  .is_in_prefix = tokens.first < std::ssize(sentence.prefix_tokens),
                  .attention_before = std::vector<float>(sources + 1)};
  const float share = 1.0F / static_cast<float>(tokens.end - tokens.first);
  for (int token = tokens.first; token < tokens.end; ++token) {
    if (hypothesis.attention.empty()) {
      unit.attention_before[token * sources / hypothesis.tokens.size() + 1] += share;
      continue;
    }
    for (std::size_t j = 0; j < sources; ++j) unit.attention_before[j + 1] += share * hypothesis.attention[token][j];
  }
  const auto attended = std::max_element(unit.attention_before.begin() + 1, unit.attention_before.end());
  unit.origin = sentence.offset_of_word(source_words[attended - unit.attention_before.begin() - 1]);
  std::partial_sum(unit.attention_before.begin(), unit.attention_before.end(), unit.attention_before.begin());

  for (std::size_t i = 0; i < hypothesis.slots.size(); ++i) {
    if (hypothesis.slots[i].first >= tokens.end || hypothesis.slots[i].end <= tokens.first) continue;
    unit.slot = &sentence.slots[i];
    unit.origin = static_cast<int>(unit.slot->begin);
    if (unit.slot->source.end > 0) attend_only_to(unit.slot->source.end - 1, unit);
  }
  return unit;
}

// Gives a stand-in's unit its slot's own bytes, and spaces it as the source did where the model has no habit for it.
void spell_stand_in(const Sentence& sentence, const TargetUnit* left, TargetUnit& unit, TargetUnit* right) {
  const Slot& slot = *unit.slot;
  unit.text = slot.text;
  const auto respace = [](int had, int neighbour, bool& has_space) {
    if (is_word_character(neighbour)) {
      has_space = has_space || !is_word_character(had);
    } else if (neighbour == had || is_unspaced(neighbour)) {
      has_space = false;
    }
  };
  const std::string_view source = sentence.text;
  if (left != nullptr)
    respace(last_character(source.substr(0, slot.begin)), last_character(left->text), unit.follows_space);
  if (right == nullptr) return;
  respace(first_character(source.substr(slot.end)), first_character(right->text), right->follows_space);
  if (right->slot != nullptr) right->follows_space = true;
}

}  // namespace

std::vector<std::size_t> token_ends(const std::vector<std::string>& tokens, const Segmenter& segmenter) {
  if (segmenter.subwords) return segmenter.subwords->piece_ends(tokens);
  std::vector<std::size_t> ends;
  if (segmenter.speller) {
    // An accent joins the letter before it, so only the joined text tells where a token ends.
    const std::size_t whole = segmenter.join(tokens).size();
    for (auto end = tokens.begin(); end != tokens.end();)
      ends.push_back(std::clamp(segmenter.join({tokens.begin(), ++end}).size(), ends.empty() ? 0 : ends.back(), whole));
    return ends;
  }
  for (std::size_t end = 0; const std::string& token : tokens)
    ends.push_back(end += token.size() + (end > 0 && !token.empty() ? 1 : 0));
  return ends;
}

std::vector<TargetUnit> target_units(const TextHypothesis& hypothesis, const Sentence& sentence,
                                     const Vocabularies& vocabularies) {
  const std::string_view text = hypothesis.text;
  const std::vector<std::size_t> ends = token_ends(hypothesis.tokens, vocabularies.target_segmenter);
  const std::vector<int> source_words = vocabularies.source_segmenter.word_numbers(sentence.source.tokens);
  std::vector<TargetUnit> units;
  int first = 0;
  std::size_t begin = 0;
  for (int end = 1; end <= std::ssize(ends); ++end) {
    const std::string_view start = text.substr(0, ends[end - 1]);
    if (start.size() <= begin || is_inside_slot(end, hypothesis.slots)) continue;
    if (!is_at_slot(end, hypothesis.slots) && !is_unit_border(start, text.substr(start.size()))) continue;
    units.push_back(
        make_unit(text.substr(begin, start.size() - begin), {first, end}, hypothesis, sentence, source_words));
    first = end;
    begin = start.size();
  }
  for (std::size_t i = 0; i < units.size(); ++i) {
    if (units[i].slot != nullptr && units[i].slot->reading == Slot::Reading::stand_in)
      spell_stand_in(sentence, i > 0 ? &units[i - 1] : nullptr, units[i],
                     i + 1 < units.size() ? &units[i + 1] : nullptr);
  }

  // Attention has mostly drifted by the last mark, which is known to stand for the source's last mark.
  const auto ends_with_mark = [](std::string_view words) { return has_category(last_character(words), "P"); };
  if (!units.empty() && character_count(units.back().text) == 1 && ends_with_mark(text) &&
      ends_with_mark(sentence.source.text))
    attend_only_to(static_cast<int>(source_words.size()) - 1, units.back());
  return units;
}

}  // namespace nmt

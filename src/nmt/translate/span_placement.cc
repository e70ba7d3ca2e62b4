#include "nmt/translate/span_placement.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

using SpansByGap = std::vector<std::vector<const TakenSpan*>>;

// Returns for each opening tag the index of its closing tag, and for every other span its own index.
std::vector<int> find_partners(const std::vector<TakenSpan>& spans) {
  std::vector<int> partners;
  std::vector<int> open;
  for (int index = 0; index < std::ssize(spans); ++index) {
    partners.push_back(index);
    if (spans[index].kind == SpanKind::opening_tag) open.push_back(index);
    if (spans[index].kind != SpanKind::closing_tag) continue;
    const auto partner = std::find_if(open.rbegin(), open.rend(), [&](int candidate) {
      return tag_name(spans[candidate].text) == tag_name(spans[index].text);
    });
    if (partner == open.rend()) continue;
    partners[*partner] = index;
    open.erase(partner.base() - 1, open.end());
  }
  return partners;
}

// Gives each pair of tags a run of units inside its parent's run and apart from its siblings', and each other span a
// gap.
class SpanPlacer {
 public:
  SpanPlacer(const std::vector<TakenSpan>& spans, int source_tokens, std::span<const TargetUnit> units)
      : spans_(spans),
        source_tokens_(source_tokens),
        units_(units),
        partners_(find_partners(spans)),
        by_gap_(units.size() + 1) {}

  // Returns the spans before each unit, and then those after the last.
  SpansByGap place_all() {
    place(0, static_cast<int>(partners_.size()), {0, source_tokens_}, {0, static_cast<int>(units_.size())});
    return std::move(by_gap_);
  }

 private:
  [[nodiscard]] TokenRange source_of(int span) const {
    return {spans_[span].tokens_before, spans_[partners_[span]].tokens_before};
  }

  // The best gap has most attention to the source's earlier tokens before it, and to the later ones after it.
  [[nodiscard]] int best_gap(int position, TokenRange room) const {
    int best = room.first;
    float gain = 0;
    float best_gain = 0;
    for (int unit = room.first; unit < room.end; ++unit) {
      gain += units_[unit].attention_to({0, position}) - 0.5F;
      if (gain <= best_gain) continue;
      best_gain = gain;
      best = unit + 1;
    }
    return best;
  }

  // The best run is the one in which attention to these source tokens most outweighs that to the others.
  [[nodiscard]] TokenRange best_run(TokenRange source, TokenRange room) const {
    TokenRange best{room.first, room.first};
    float best_gain = -INFINITY;
    int first = room.first;
    float gain = 0;
    for (int unit = room.first; unit < room.end; ++unit) {
      if (gain <= 0) first = unit;
      gain = std::max(gain, 0.0F) + units_[unit].attention_to(source) - 0.5F;
      if (gain <= best_gain) continue;
      best_gain = gain;
      best = {first, unit + 1};
    }
    return best;
  }

  // A span that holds all of its parent's source, or lies at one of its ends, does so in the translation too.
  [[nodiscard]] TokenRange best_place(int span, TokenRange parent, TokenRange room) const {
    const TokenRange source = source_of(span);
    if (source.first < source.end)
      return source.first == parent.first && source.end == parent.end ? room : best_run(source, room);
    const int gap = source.first == parent.first ? room.first
                    : source.first == parent.end ? room.end
                                                 : best_gap(source.first, room);
    return {gap, gap};
  }

  // The order of any other span may carry meaning, as that of two %s does, or that of a tag which closes in a later
  // sentence.
  [[nodiscard]] bool are_all_paired(int first, int end) const {
    int pairs = 0;
    for (int span = first; span < end; ++span) pairs += partners_[span] != span ? 1 : 0;
    return 2 * pairs == end - first;
  }

  // Places the spans from `first` up to `end`, which lie in those source tokens, among those units.
  void place(int first, int end, TokenRange source, TokenRange room) {
    std::vector<std::pair<int, int>> siblings;  // (first unit, span)
    const bool may_reorder = are_all_paired(first, end);
    for (int span = first; span < end; span = partners_[span] + 1)
      siblings.emplace_back(may_reorder ? best_place(span, source, room).first : 0, span);
    std::ranges::sort(siblings);
    const auto has_words = [&](const std::pair<int, int>& sibling) {
      return source_of(sibling.second).first < source_of(sibling.second).end;
    };
    auto waiting = static_cast<int>(std::ranges::count_if(siblings, has_words));
    for (const auto& [unit, span] : siblings) {
      // Each later pair that held a word keeps room for one.
      waiting -= has_words({unit, span}) ? 1 : 0;
      const int least = std::min(room.first + (has_words({unit, span}) ? 1 : 0), room.end);
      const TokenRange run = best_place(span, source, {room.first, std::max(room.end - waiting, least)});
      by_gap_[run.first].push_back(&spans_[span]);
      if (partners_[span] != span) {
        place(span + 1, partners_[span], source_of(span), run);
        by_gap_[run.end].push_back(&spans_[partners_[span]]);
      }
      room.first = run.end;
    }
  }

  const std::vector<TakenSpan>& spans_;
  int source_tokens_;
  std::span<const TargetUnit> units_;
  std::vector<int> partners_;
  SpansByGap by_gap_;
};

// Says whether a span is spaced from the character beside it, where the source `had` another. A span keeps a space that
// it had, unless that would part a mark from its word, and gains one where it would otherwise stick to a word.
bool needs_space(int had, int character, bool is_tag, bool is_inner_side, bool gap_has_space) {
  constexpr std::string_view kAddressSigns = "-_/@+=&%#~";
  const bool could_extend_it = !is_tag && character > 0 && character < 0x80 &&
                               kAddressSigns.find(static_cast<char>(character)) != std::string_view::npos;
  if (could_extend_it) return character != had;
  if (!is_word_character(character)) return is_white_space(had) && gap_has_space;
  return is_white_space(had) || (!is_word_character(had) && !is_inner_side);
}

// The inner side of a tag is spaced as it was.
bool are_spaced(const TakenSpan& left, const TakenSpan& right) {
  if (right.kind == SpanKind::closing_tag) return is_white_space(right.before);
  return is_white_space(left.after) || (is_white_space(right.before) && left.kind != SpanKind::opening_tag);
}

// Spells the spans of one gap. A unit is null at an end of the sentence.
void spell_gap(const std::vector<const TakenSpan*>& spans, const TargetUnit* left, const TargetUnit* right,
               AlignedText& placed) {
  const bool has_space = left != nullptr && right != nullptr && right->follows_space;
  if (spans.empty()) return placed.copy(has_space ? " " : "", 0);
  const bool is_spaced = has_space || left == nullptr || right == nullptr;
  std::vector<bool> spaces;  // [spans + 1] whether one comes before that span
  spaces.push_back(left != nullptr && needs_space(spans.front()->before, last_character(left->text),
                                                  spans.front()->kind <= SpanKind::empty_tag,
                                                  spans.front()->kind == SpanKind::closing_tag, is_spaced));
  for (std::size_t i = 1; i < spans.size(); ++i) spaces.push_back(are_spaced(*spans[i - 1], *spans[i]));
  spaces.push_back(right != nullptr && needs_space(spans.back()->after, first_character(right->text),
                                                   spans.back()->kind <= SpanKind::empty_tag,
                                                   spans.back()->kind == SpanKind::opening_tag, is_spaced));
  if (has_space && std::ranges::count(spaces, true) == 0) {
    const auto is_closing = [](const TakenSpan* span) { return span->kind == SpanKind::closing_tag; };
    spaces[std::ranges::find_if_not(spans, is_closing) - spans.begin()] = true;
  }
  for (std::size_t i = 0; i < spaces.size(); ++i) {
    // A < that is itself protected must not come to open a tag.
    const int next = i < spans.size()   ? first_character(spans[i]->text)
                     : right != nullptr ? first_character(right->text)
                                        : -1;
    if (spaces[i] || (placed.text.ends_with('<') && (has_category(next, "L") || next == '/' || next == '_')))
      placed.text += ' ';
    if (i < spans.size()) placed.copy(spans[i]->text, spans[i]->origin);
  }
}

// Returns the first unit of a span that is not among the same tags as in the source, or the end. It must be within the
// same pairs, and on the same side of every other tag.
std::size_t find_stray(std::span<const TargetUnit> units, const std::vector<TakenSpan>& spans,
                       const SpansByGap& by_gap) {
  const std::vector<int> partners = find_partners(spans);
  std::vector<bool> closes_pair(spans.size());
  for (int tag = 0; tag < std::ssize(spans); ++tag) {
    if (partners[tag] != tag) closes_pair[partners[tag]] = true;
  }
  std::vector<bool> has_come(spans.size());
  for (std::size_t unit = 0; unit < units.size(); ++unit) {
    for (const TakenSpan* span : by_gap[unit]) has_come[span - spans.data()] = true;
    const Slot* slot = units[unit].slot;
    if (slot == nullptr || slot->kind != Slot::Kind::span) continue;
    for (int tag = 0; tag < std::ssize(spans); ++tag) {
      if (spans[tag].kind > SpanKind::empty_tag || closes_pair[tag]) continue;
      const bool is_paired = partners[tag] != tag;
      const bool is_within = has_come[tag] && (!is_paired || !has_come[partners[tag]]);
      const bool was_within =
          spans[tag].origin < slot->begin && (!is_paired || spans[partners[tag]].origin > slot->begin);
      if (is_within != was_within) return unit;
    }
  }
  return units.size();
}

// Turns a span's unit into a span that is placed by attention.
void take_out(std::size_t unit, const Sentence& sentence, std::vector<TargetUnit>& units,
              std::vector<TakenSpan>& spans) {
  const Slot& slot = *units[unit].slot;
  const std::string_view source = sentence.text;
  const auto next = std::ranges::upper_bound(spans, slot.begin, {}, &TakenSpan::origin);
  const int least = next != spans.begin() ? std::prev(next)->tokens_before : 0;
  const int most = next != spans.end() ? next->tokens_before : static_cast<int>(sentence.source.ids.size());
  spans.insert(next, {.text = slot.text,
                      .before = last_character(source.substr(0, slot.begin)),
                      .after = first_character(source.substr(slot.end)),
                      .origin = slot.begin,
                      .tokens_before = std::clamp(slot.source.first, least, most)});
  units.erase(units.begin() + static_cast<std::ptrdiff_t>(unit));
}

// Placeholders such as %s take their values in turn, so their texts go in the source's order to wherever they landed.
void restore_order(std::vector<TargetUnit>& units, std::vector<TakenSpan>& spans, const SpansByGap& by_gap) {
  std::vector<std::string*> places;
  std::map<std::size_t, std::string> texts;
  const auto add = [&](std::string& text, std::size_t origin) {
    if (takes_next_value(text) && texts.emplace(origin, text).second) places.push_back(&text);
  };
  for (std::size_t gap = 0; gap < by_gap.size(); ++gap) {
    for (const TakenSpan* span : by_gap[gap]) add(spans[span - spans.data()].text, span->origin);
    const Slot* slot = gap < units.size() ? units[gap].slot : nullptr;
    if (slot != nullptr && slot->kind == Slot::Kind::span) add(units[gap].text, slot->begin);
  }
  for (auto place = places.begin(); auto& [origin, text] : texts) **place++ = std::move(text);
}

}  // namespace

AlignedText place_spans(const Sentence& sentence, std::vector<TargetUnit> units) {
  std::vector<TakenSpan> spans = sentence.spans;
  const auto place_all = [&] {
    return SpanPlacer(spans, static_cast<int>(sentence.source.ids.size()), units).place_all();
  };
  SpansByGap by_gap = place_all();
  for (std::size_t stray = 0; (stray = find_stray(units, spans, by_gap)) < units.size(); by_gap = place_all())
    take_out(stray, sentence, units, spans);
  restore_order(units, spans, by_gap);

  AlignedText placed;
  for (std::size_t gap = 0; gap <= units.size(); ++gap) {
    const TargetUnit* right = gap < units.size() ? &units[gap] : nullptr;
    spell_gap(by_gap[gap], gap > 0 ? &units[gap - 1] : nullptr, right, placed);
    if (right != nullptr) placed.append(right->text, [&](auto... /*place*/) { return right->origin; });
  }
  return placed;
}

}  // namespace nmt

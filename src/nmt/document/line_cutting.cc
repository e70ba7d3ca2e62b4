#include "nmt/document/line_cutting.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "nmt/document/text_without_markup.h"
#include "nmt/unicode/characters.h"
#include "nmt/unicode/letter_case.h"

namespace nmt {
namespace {

// A sentence takes the closing tags that follow it, and the rest of a span in which it ends.
std::size_t past_closing_tags(std::size_t end, std::string_view line, std::span<const Span> spans) {
  for (auto span = std::ranges::upper_bound(spans, end, {}, &Span::end); span != spans.end(); ++span) {
    const bool follows = span->begin >= end && span->kind == SpanKind::closing_tag &&
                         without_spaces(TextRange{end, span->begin}.of(line)).empty();
    if (span->begin >= end && !follows) break;
    end = span->end;
  }
  return end;
}

template <class Range>
bool is_inside(std::size_t offset, std::span<const Range> ranges) {
  const auto range = std::ranges::upper_bound(ranges, offset, {}, &TextRange::end);
  return range != ranges.end() && range->begin < offset;
}

TextRange trimmed_range(std::string_view line, TextRange range) {
  const std::string_view text = without_spaces(range.of(line));
  const auto begin = static_cast<std::size_t>(text.data() - line.data());
  return {begin, begin + text.size()};
}

enum class Border : std::uint8_t { within_word, after_sign, space, comma, clause };

Border border_between(int left, int right) {
  const auto is_one_of = [&](std::u32string_view marks) {
    return marks.find(static_cast<char32_t>(left)) != std::u32string_view::npos;
  };
  const bool is_spaced = is_white_space(right);
  if (is_one_of(U"。；：") || (is_spaced && is_one_of(U".;:!?"))) return Border::clause;
  if (is_one_of(U"、，") || (is_spaced && is_one_of(U",،"))) return Border::comma;
  return is_spaced ? Border::space : has_category(left, "L") ? Border::within_word : Border::after_sign;
}

}  // namespace

std::vector<TextRange> cut_line(std::string_view line, std::span<const Span> spans, std::span<const TextRange> whole,
                                const SentenceSplitter* splitter) {
  std::set<std::size_t> cuts{line.size()};
  for (const Span& span : spans) {
    if (span.is_tag() && is_block_tag(span.of(line))) cuts.insert({span.begin, span.end});
  }
  for (std::size_t at = 0; (at = line.find_first_of("\n\r\t", at)) != std::string_view::npos; ++at) {
    if (!is_inside(at, spans) && !is_inside(at, whole)) cuts.insert(at);
  }
  if (splitter != nullptr) {
    // A span reads as a name, which may start or end a sentence.
    const TextWithoutMarkup plain(line, spans, "Name", "\n");
    for (const std::size_t end : splitter->sentence_ends(plain.text())) {
      const std::size_t cut = plain.in_line({0, end}).end;
      if (!is_inside(cut, whole)) cuts.insert(past_closing_tags(cut, line, spans));
    }
  }
  std::vector<TextRange> ranges;
  std::size_t from = 0;
  for (const std::size_t cut : cuts) {
    const TextRange range = trimmed_range(line, {std::exchange(from, cut), cut});
    if (range.begin < range.end) ranges.push_back(range);
  }
  return ranges;
}

// One letter with a full stop is more often an initial than an item's label, unless it is in lower case.
std::size_t past_markers(std::string_view line, TextRange sentence, std::span<const Span> spans,
                         std::span<const TextRange> whole) {
  static const RE2 markers(
      R"re((?:(?:[-*+>\x{2013}\x{2014}\x{2022}\x{2023}\x{2043}\x{B7}\x{25A0}-\x{25FF}]+|#{1,6}|\d{1,3}(?:\.\d{1,3})*[.)])re"
      R"re(|\(?(?:\d{1,3}|[A-Za-z]|[ivx]{2,4})\)|[a-z]\.|\[(?:[ xX]|\d{1,3})\])[\s\x{A0}]+|[\x{2022}\x{30FB}])*)re");
  re2::StringPiece rest(line.data() + sentence.begin, sentence.end - sentence.begin);
  RE2::Consume(&rest, markers);
  const std::size_t begin = sentence.end - rest.size();
  return is_inside(begin, spans) || is_inside(begin, whole) ? sentence.begin : begin;
}

// A whole number before a capital is more likely to count a German noun, or one in a title.
TextRange label_of(std::string_view line, TextRange sentence, std::span<const Span> spans) {
  const TextRange none{sentence.begin, sentence.begin};
  std::size_t word = sentence.begin;
  bool has_content = false;
  for (auto span = std::ranges::lower_bound(spans, word, {}, &Span::begin);; ++span) {
    const bool is_last = span == spans.end() || span->begin >= sentence.end ||
                         (span->kind == SpanKind::unspellable && find_letter(span->of(line)) != std::string_view::npos);
    const std::size_t letter =
        find_letter(TextRange{word, span == spans.end() ? sentence.end : std::min(span->begin, sentence.end)}.of(line));
    if (letter != std::string_view::npos) {
      word += letter;
      break;
    }
    if (is_last) return none;
    has_content = has_content || !span->is_tag();
    word = span->end;
  }
  const std::size_t space = TextRange{sentence.begin, word}.of(line).rfind(' ');
  if (!has_content || space == std::string_view::npos || is_inside(sentence.begin + space, spans)) return none;
  const TextRange label = trimmed_range(line, {sentence.begin, sentence.begin + space});
  const std::string_view rest = TextRange{word, sentence.end}.of(line);
  const bool is_count = label.of(line).find_first_not_of("0123456789") == std::string_view::npos &&
                        !is_white_space(first_character(rest.substr(1)));
  return is_capital(first_character(rest)) && !is_count && !count_letters(rest).are_capitals() ? label : none;
}

std::optional<std::array<TextRange, 2>> halves_of(std::string_view line, TextRange sentence,
                                                  std::span<const Span> spans, std::span<const TextRange> whole,
                                                  bool only_at_spaces) {
  const std::size_t size = sentence.end - sentence.begin;
  std::optional<std::tuple<bool, Border, std::ptrdiff_t, std::size_t>> best;  // (is central, border, nearness, offset)
  int left = -1;
  for_each_character(sentence.of(line), [&](std::string_view bytes, int right) {
    const auto at = static_cast<std::size_t>(bytes.data() - line.data());
    const int before = std::exchange(left, right);
    if (before < 0 || is_white_space(before) || has_category(right, "M") ||
        (only_at_spaces && !is_white_space(right)) || is_inside(at, spans) || is_inside(at, whole))
      return;
    const std::size_t shorter = std::min(at - sentence.begin, sentence.end - at);
    const std::tuple cut(4 * shorter >= size, border_between(before, right), static_cast<std::ptrdiff_t>(shorter), at);
    if (!best || cut > *best) best = cut;
  });
  if (!best) return std::nullopt;
  const std::size_t cut = std::get<3>(*best);
  return std::array{trimmed_range(line, {sentence.begin, cut}), trimmed_range(line, {cut, sentence.end})};
}

}  // namespace nmt

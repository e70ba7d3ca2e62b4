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

bool is_inside_term(int token, const std::vector<TokenRange>& terms) {
  return std::ranges::any_of(terms, [&](TokenRange term) { return term.first < token && token < term.end; });
}

bool is_at_term(int token, const std::vector<TokenRange>& terms) {
  return std::ranges::any_of(terms, [&](TokenRange term) { return token == term.first || token == term.end; });
}

// Returns for each token where it ends in the joined text.
std::vector<std::size_t> token_ends(const std::vector<std::string>& tokens, const Segmenter& segmenter) {
  if (segmenter.subwords) return segmenter.subwords->piece_ends(tokens);
  std::vector<std::size_t> ends;
  for (std::size_t end = 0; const std::string& token : tokens)
    ends.push_back(end += token.size() + (end > 0 && !token.empty() ? 1 : 0));
  return ends;
}

TargetUnit make_unit(std::string_view text, TokenRange tokens, const TextHypothesis& hypothesis, std::size_t sources) {
  TargetUnit unit{
      std::string(trimmed(text)), text.starts_with(' '),
      std::ranges::any_of(hypothesis.terms,
                          [&](TokenRange term) { return term.first < tokens.end && tokens.first < term.end; }),
      std::vector<float>(sources + 1)};
  for (int token = tokens.first; token < tokens.end; ++token) {
    for (std::size_t j = 0; j < sources; ++j)
      unit.attention_before[j + 1] += hypothesis.attention[token][j] / static_cast<float>(tokens.end - tokens.first);
  }
  std::partial_sum(unit.attention_before.begin(), unit.attention_before.end(), unit.attention_before.begin());
  return unit;
}

}  // namespace

std::vector<TargetUnit> target_units(const TextHypothesis& hypothesis, const TokenizedText& source,
                                     const Segmenter& segmenter) {
  const std::string_view text = hypothesis.text;
  const std::vector<std::size_t> ends = token_ends(hypothesis.tokens, segmenter);
  std::vector<TargetUnit> units;
  int first = 0;
  std::size_t begin = 0;
  for (int end = 1; end <= std::ssize(ends); ++end) {
    const std::string_view start = text.substr(0, ends[end - 1]);
    if (start.size() <= begin || is_inside_term(end, hypothesis.terms)) continue;
    if (!is_at_term(end, hypothesis.terms) && !is_unit_border(start, text.substr(start.size()))) continue;
    units.push_back(make_unit(text.substr(begin, start.size() - begin), {first, end}, hypothesis, source.ids.size()));
    first = end;
    begin = start.size();
  }

  // Attention has mostly drifted by the last mark, which is known to stand for the source's last mark.
  const auto ends_with_mark = [](std::string_view sentence) { return has_category(last_character(sentence), "P"); };
  if (!units.empty() && character_count(units.back().text) == 1 && ends_with_mark(text) &&
      ends_with_mark(source.text)) {
    std::ranges::fill(units.back().attention_before, 0.0F);
    units.back().attention_before.back() = 1;
  }
  return units;
}

}  // namespace nmt

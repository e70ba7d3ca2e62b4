#include "nmt/document/alphabet.h"

#include <algorithm>

#include "nmt/unicode/characters.h"

namespace nmt {

SourceAlphabet::SourceAlphabet(const Vocabularies& vocabularies) : vocabularies_(vocabularies) {
  const std::optional<Subwords>& subwords = vocabularies.source_segmenter.subwords;
  for (const std::string& word : std::span(vocabularies.source.words()).subspan(kSpecialCount)) {
    if (subwords && subwords->is_byte(word)) continue;
    for_each_character(word, [&](std::string_view bytes, int code) {
      if (!subwords || bytes != kSpaceMark) characters_.insert(code);
    });
  }
}

bool SourceAlphabet::can_spell(std::string_view part) const {
  const std::string text = normalise(part, vocabularies_.rules);
  bool has_all = true;
  for_each_character(text,
                     [&](std::string_view /*bytes*/, int code) { has_all = has_all && characters_.contains(code); });
  const std::optional<Subwords>& subwords = vocabularies_.source_segmenter.subwords;
  if (has_all || !subwords) return has_all;

  // An outside subword model may have rules that turn the characters into others.
  const std::vector<std::string> pieces = subwords->split(text, vocabularies_.rules);
  return !subwords->join(pieces).empty() && std::ranges::all_of(pieces, [&](const std::string& piece) {
    return vocabularies_.source.has(piece) && !subwords->is_byte(piece);
  });
}

std::vector<Span> SourceAlphabet::add_unspellable(std::string_view text, const std::vector<Span>& spans,
                                                  std::span<const TextRange> exempt) const {
  std::vector<Span> all;
  const auto search = [&](TextRange between) {
    for (const std::string_view part : words_and_signs(between.of(text))) {
      const auto begin = static_cast<std::size_t>(part.data() - text.data());
      const std::size_t end = begin + part.size();
      while (!exempt.empty() && exempt[0].end <= begin) exempt = exempt.subspan(1);
      if (can_spell(part) || (!exempt.empty() && exempt[0].begin < end)) continue;
      if (!all.empty() && all.back().kind == SpanKind::unspellable && all.back().end == begin) {
        all.back().end = end;
      } else {
        all.push_back({{begin, end}, SpanKind::unspellable});
      }
    }
  };
  std::size_t from = 0;
  for (const Span& span : spans) {
    search({from, span.begin});
    all.push_back(span);
    from = span.end;
  }
  search({from, text.size()});
  return all;
}

}  // namespace nmt

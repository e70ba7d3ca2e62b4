#include "nmt/document/alphabet.h"

#include <algorithm>
#include <cmath>

#include "nmt/text/placeholders.h"
#include "nmt/text/tokenized_text.h"
#include "nmt/unicode/characters.h"
#include "nmt/unicode/letter_case.h"

namespace nmt {

SourceAlphabet::SourceAlphabet(const Vocabularies& vocabularies) : vocabularies_(vocabularies) {
  constexpr WordId kFrequentTokens = 500;
  const std::optional<Subwords>& subwords = vocabularies.source_segmenter.subwords;
  LetterCounts frequent;
  for (WordId id = kSpecialCount; id < vocabularies.source.size(); ++id) {
    const std::string& word = vocabularies.source.words()[id];
    if ((subwords && word.starts_with('<') && subwords->is_byte(word)) || find_placeholder(word)) continue;
    if (id < kFrequentTokens) frequent.add(word);
    for_each_character(word, [&](std::string_view bytes, int code) {
      if (!subwords || bytes != kSpaceMark) ranks_.try_emplace(code, id);
    });
  }
  is_in_capitals_ = frequent.upper > 4 * (frequent.lower + frequent.caseless);
  has_capitals_ = std::ranges::any_of(ranks_, [](const auto& entry) { return is_capital(entry.first); });
}

WordId SourceAlphabet::rank_of(std::string_view text) const {
  WordId rank = 0;
  for_each_character(text, [&](std::string_view /*bytes*/, int code) {
    const auto found = ranks_.find(code);
    rank = std::max(rank, found != ranks_.end() ? found->second : kMaxVocabulary);
  });
  return rank;
}

bool SourceAlphabet::knows(const std::string& word) const {
  return vocabularies_.source.has(vocabularies_.source_segmenter.subwords ? std::string(kSpaceMark) + word : word);
}

double SourceAlphabet::surprise(const std::string& word) const {
  constexpr double kTopTokensPerText = 10;  // The most frequent token makes up about a tenth of a text.
  double sum = 0;
  for (const WordId id : tokenize_source(word, vocabularies_).ids)
    sum += std::log(kTopTokensPerText * (id == kUnknown ? kMaxVocabulary : id));
  return sum;
}

std::optional<std::string> SourceAlphabet::reading_of(std::string_view text, TextRange part) const {
  const std::string_view written = part.of(text);
  // The first text rules keep invisible characters, which the model may never have seen.
  std::string plain = without_typography(normalise(written, TextRules::latest));
  if (can_spell(written)) {
    // A mark that stood in the corpus only a few times is as good as unknown.
    const bool is_rare = plain != written && !plain.empty() &&
                         rank_of(written) > std::max(vocabularies_.source.size() / 2, rank_of(plain));
    return is_rare ? plain : std::string(written);
  }
  if (can_spell(plain)) return plain;
  std::string lower = to_lower(plain);
  if (can_spell(lower) && (!has_capitals_ || count_letters(plain).are_capitals() || knows(lower))) return lower;
  const bool is_inner_apostrophe = plain == "'" && is_word_character(last_character(text.substr(0, part.begin))) &&
                                   is_word_character(first_character(text.substr(part.end)));
  return is_inner_apostrophe ? std::optional<std::string>("") : std::nullopt;
}

bool SourceAlphabet::can_spell(std::string_view part) const {
  const std::string text = normalise(part, vocabularies_.rules);
  const bool has_all = rank_of(text) < kMaxVocabulary;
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
      if (can_spell(part) || (!exempt.empty() && exempt[0].begin < end) || reading_of(text, {begin, end})) continue;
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

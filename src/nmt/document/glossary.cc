#include "nmt/document/glossary.h"

#include <algorithm>
#include <tuple>

#include "nmt/base/errors.h"
#include "nmt/base/strings.h"
#include "nmt/unicode/characters.h"
#include "nmt/unicode/letter_case.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {
namespace {

// A term may begin and end at the borders of these parts of a text.
struct TermPart : TextRange {
  std::string normalised;  // The text begins with a space if one comes before the part.
  std::string key;
};

std::vector<TermPart> term_parts(std::string_view text) {
  std::vector<TermPart> parts;
  bool after_space = false;
  for (const std::string_view part : words_and_signs(text)) {
    after_space = after_space || is_white_space(first_character(part));
    std::string normalised = without_typography(normalise(part, TextRules::latest));
    if (normalised.empty()) continue;
    if (after_space) normalised.insert(0, " ");
    const auto begin = static_cast<std::size_t>(part.data() - text.data());
    parts.push_back({{begin, begin + part.size()}, normalised, to_lower(normalised)});
    after_space = false;
  }
  return parts;
}

// A source is normalised part by part, as the text will be, since whether an invisible character stays can depend on
// its neighbours.
Glossary::Entry entry_of(const Term& term) {
  std::string source;
  std::string key;
  for (const TermPart& part : term_parts(normalise(term.source, TextRules::latest))) {
    source += part.normalised;
    key += part.key;
  }
  return {{std::string(trimmed(source)), join_words(split_words(term.target))}, std::string(trimmed(key))};
}

// The text and the source differ only in case. "Apple" in a text may be the term "apple", but not the reverse.
std::optional<Spelling> spelling_of(const std::string& text, const std::string& source) {
  if (text == source) return Spelling::exact;
  if (text == capitalised(source)) return Spelling::first_capital;
  return count_letters(text).upper > count_letters(source).upper ? std::optional(Spelling::more_capitals)
                                                                 : std::nullopt;
}

struct FoundTerm {
  std::size_t parts = 0;
  Spelling spelling = Spelling::exact;
  std::string_view target;

  [[nodiscard]] bool beats(const FoundTerm& other) const {
    return parts > other.parts || (parts == other.parts && spelling < other.spelling);
  }
};

// Replaces `best` by any better term that the parts begin with.
void find_longest(std::span<const TermPart> parts, const Glossary& glossary, FoundTerm& best) {
  std::string text;
  std::string key;
  for (std::size_t count = 1; count <= parts.size(); ++count) {
    const TermPart& part = parts[count - 1];
    text += count == 1 ? trimmed(part.normalised) : std::string_view(part.normalised);
    key += count == 1 ? trimmed(part.key) : std::string_view(part.key);
    const std::span<const Glossary::Entry> entries = glossary.from(key);
    if (entries.empty() || !entries[0].key.starts_with(key)) return;
    for (auto entry = entries.begin(); entry != entries.end() && entry->key == key; ++entry) {
      const std::optional<Spelling> spelling = spelling_of(text, entry->source);
      if (spelling && FoundTerm{count, *spelling}.beats(best)) best = {count, *spelling, entry->target};
    }
  }
}

}  // namespace

void Glossary::check(const Term& term) {
  if (is_blank(term.source) || is_blank(term.target)) throw Error("a term needs both a source and a target");
  if (term.source.size() > kMaxSourceBytes) throw Error("a term is past the limit of {} bytes", kMaxSourceBytes);
}

Glossary::Glossary(const std::vector<Term>& terms) {
  std::vector<Entry> entries;
  entries.reserve(terms.size());
  for (const Term& term : terms) {
    check(term);
    entries.push_back(entry_of(term));
  }
  std::ranges::stable_sort(entries, {}, [](const Entry& entry) { return std::tie(entry.key, entry.source); });
  std::vector<Entry> kept;
  kept.reserve(entries.size());
  for (Entry& entry : entries) {
    if (!kept.empty() && kept.back().source == entry.source) {
      if (kept.back().target != entry.target) contradiction_ = entry.source;
      kept.pop_back();
    }
    kept.push_back(std::move(entry));
  }
  entries_ = std::make_shared<const std::vector<Entry>>(std::move(kept));
}

std::span<const Glossary::Entry> Glossary::from(std::string_view key) const {
  if (!entries_) return {};
  return {std::ranges::lower_bound(*entries_, key, {}, [](const Entry& entry) { return std::string_view(entry.key); }),
          entries_->end()};
}

std::vector<TermMatch> match_terms(std::string_view text, std::span<const Glossary* const> glossaries) {
  std::vector<TermMatch> matches;
  if (glossaries.empty()) return matches;
  const std::vector<TermPart> parts = term_parts(text);
  for (std::span<const TermPart> rest = parts; !rest.empty();) {
    FoundTerm best;
    for (const Glossary* glossary : glossaries) find_longest(rest, *glossary, best);
    if (best.parts > 0) matches.push_back({{rest[0].begin, rest[best.parts - 1].end}, best.target, best.spelling});
    rest = rest.subspan(std::max<std::size_t>(best.parts, 1));
  }
  return matches;
}

}  // namespace nmt

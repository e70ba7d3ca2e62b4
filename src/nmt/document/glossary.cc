#include "nmt/document/glossary.h"

#include <algorithm>

#include "nmt/base/errors.h"
#include "nmt/base/numbers.h"
#include "nmt/base/strings.h"
#include "nmt/io/sentence_reader.h"
#include "nmt/unicode/characters.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {
namespace {

// A term may begin and end at the borders of these parts of a text.
struct TermPart : TextRange {
  std::string normalised;  // The text begins with a space if one comes before the part.
};

std::vector<TermPart> term_parts(std::string_view text) {
  std::vector<TermPart> parts;
  bool after_space = false;
  for (const std::string_view part : words_and_signs(text)) {
    after_space = after_space || is_white_space(first_character(part));
    const std::string normalised = normalise(part, TextRules::latest);
    if (normalised.empty()) continue;
    const auto begin = static_cast<std::size_t>(part.data() - text.data());
    parts.push_back({{begin, begin + part.size()}, after_space ? ' ' + normalised : normalised});
    after_space = false;
  }
  return parts;
}

// A source is normalised part by part, as the text will be, since whether an invisible character stays can depend on
// its neighbours.
std::string searchable(std::string_view source) {
  std::string joined;
  for (const TermPart& part : term_parts(normalise(source, TextRules::latest))) joined += part.normalised;
  return std::string(trimmed(joined));
}

bool is_in_quotes(std::string_view cell) { return trimmed(cell).starts_with('"') && trimmed(cell).ends_with('"'); }

// Returns the longest term that the parts begin with, and how many of them it takes.
std::pair<const Term*, std::size_t> longest_term(std::span<const TermPart> parts, const Glossary& glossary) {
  std::pair<const Term*, std::size_t> longest;
  std::string text;
  for (std::size_t count = 1; count <= parts.size(); ++count) {
    text += count == 1 ? trimmed(parts[0].normalised) : std::string_view(parts[count - 1].normalised);
    const Term* term = glossary.starting_with(text);
    if (term == nullptr) break;
    if (term->source.size() == text.size()) longest = {term, count};
  }
  return longest;
}

}  // namespace

Glossary::Glossary(std::vector<Term> terms) {
  for (Term& term : terms) {
    term = {searchable(term.source), join_words(split_words(term.target))};
    if (term.source.empty() || is_blank(term.target)) throw Error("a term needs both a source and a target");
  }
  std::ranges::stable_sort(terms, {}, &Term::source);
  std::vector<Term> kept;
  kept.reserve(terms.size());
  for (Term& term : terms) {
    if (!kept.empty() && kept.back().source == term.source) {
      if (kept.back().target != term.target) contradiction_ = term.source;
      kept.pop_back();
    }
    kept.push_back(std::move(term));
  }
  terms_ = std::make_shared<const std::vector<Term>>(std::move(kept));
}

Glossary Glossary::read(const std::string& path, Log& log) {
  std::vector<Term> terms;
  SentenceReader reader(path);
  LineFaults quoted;
  while (reader.next()) {
    const std::string_view line = trimmed(reader.line());
    if (is_blank(line)) continue;
    const std::string_view separator = line.find('\t') != std::string_view::npos ? "\t" : "|||";
    const std::size_t at = line.find(separator);
    const std::string_view target = at == std::string_view::npos ? "" : line.substr(at + separator.size());
    if (is_blank(line.substr(0, at)) || is_blank(target) || target.find(separator) != std::string_view::npos) {
      throw Error("{}, line {}: expected a source term and its target, with one tab or ||| between them", reader.name(),
                  reader.line_number());
    }
    if (is_in_quotes(line.substr(0, at)) || is_in_quotes(target)) quoted.add(reader.line_number(), "a term in quotes");
    terms.push_back({std::string(line.substr(0, at)), std::string(target)});
  }
  reader.check_encoding(log);
  quoted.warn(path, reader.line_number(), "The quotes count as part of it, so save the file without quoting", log);

  Glossary glossary(std::move(terms));
  if (glossary.contradiction_)
    log.warning("{} gives some terms two targets, such as '{}'. The later one counts", path, *glossary.contradiction_);
  if (glossary.size() == 0) log.warning("{} has no terms", path);
  log.info("Glossary: {} terms", with_commas(glossary.size()));
  return glossary;
}

const Term* Glossary::starting_with(std::string_view text) const {
  if (!terms_) return nullptr;
  const auto found =
      std::ranges::lower_bound(*terms_, text, {}, [](const Term& term) { return std::string_view(term.source); });
  return found != terms_->end() && found->source.starts_with(text) ? &*found : nullptr;
}

std::vector<TermMatch> match_terms(std::string_view text, std::span<const Glossary* const> glossaries) {
  std::vector<TermMatch> matches;
  if (glossaries.empty()) return matches;
  const std::vector<TermPart> parts = term_parts(text);
  for (std::span<const TermPart> rest = parts; !rest.empty();) {
    std::pair<const Term*, std::size_t> longest;
    for (const Glossary* glossary : glossaries) {
      if (const auto found = longest_term(rest, *glossary); found.second > longest.second) longest = found;
    }
    const auto [term, count] = longest;
    if (term != nullptr) matches.push_back({{rest[0].begin, rest[count - 1].end}, term->target});
    rest = rest.subspan(std::max<std::size_t>(count, 1));
  }
  return matches;
}

}  // namespace nmt

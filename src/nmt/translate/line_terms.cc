#include "nmt/translate/line_terms.h"

#include <algorithm>

#include "nmt/document/text_without_markup.h"
#include "nmt/text/token_survey.h"

namespace nmt {
namespace {

// Returns the ranges that overlap this one. They are in order, and overlap no other.
template <class Range>
std::span<const Range> overlapping(TextRange range, const std::vector<Range>& ranges) {
  const auto first = std::ranges::upper_bound(ranges, range.begin, {}, &TextRange::end);
  return {first, std::ranges::lower_bound(first, ranges.end(), range.end, {}, &TextRange::begin)};
}

void drop_spans_in_terms(const std::vector<TermMatch>& terms, std::vector<Span>& spans) {
  std::erase_if(spans, [&](const Span& span) {
    const std::span<const TermMatch> around = overlapping(span.range(), terms);
    return (span.kind == SpanKind::name || span.kind == SpanKind::number) && !around.empty() &&
           around[0].spelling == Spelling::exact && around[0].begin <= span.begin && span.end <= around[0].end;
  });
}

}  // namespace

std::vector<TermMatch> find_terms(std::string_view line, const Glossary& own, const Glossary* shared,
                                  std::vector<Span>& spans, TextTranslation& translation) {
  std::vector<const Glossary*> glossaries;
  if (own.size() > 0) glossaries.push_back(&own);
  if (shared != nullptr) glossaries.push_back(shared);
  std::vector<TermMatch> terms = match_terms(line, glossaries);
  if (spans.empty() || glossaries.empty()) return terms;

  drop_spans_in_terms(terms, spans);
  const auto broken = std::ranges::find_if(terms, [&](const TermMatch& term) {
    const std::span<const Span> held = overlapping(term.range(), spans);
    return !held.empty() && held[0].kind <= SpanKind::user_pattern &&
           (held[0].begin > term.begin || held[0].end < term.end);
  });
  if (broken != terms.end()) {
    translation.note(NoticeKind::unmet_constraint, "the term '{}' holds a protected span, and is left to the model",
                     shown_token(broken->of(line)));
  }
  constexpr std::string_view kObjectCharacter = "\ufffc";
  const TextWithoutMarkup plain(line, spans, kObjectCharacter, kObjectCharacter);
  terms = match_terms(plain.text(), glossaries);
  for (TermMatch& term : terms) term = {plain.in_line(term.range()), term.target, term.spelling};
  drop_spans_in_terms(terms, spans);
  std::erase_if(terms, [&](const TermMatch& term) {
    return !std::ranges::all_of(overlapping(term.range(), spans), &Span::is_tag);
  });
  return terms;
}

}  // namespace nmt

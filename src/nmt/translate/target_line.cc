#include "nmt/translate/target_line.h"

#include <algorithm>
#include <set>

#include "nmt/text/token_survey.h"
#include "nmt/translate/span_placement.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

// Finds what the model wrote itself and would pass for a span: any markup, placeholder or address, a second copy of
// another span, and a < that could begin a tag with what follows it, even in a later sentence.
std::vector<TextRange> invented_spans(std::string_view text, std::string_view source,
                                      const std::set<std::string_view>& own_spans, const FindSpans& find_spans) {
  std::vector<TextRange> invented;
  for (const Span& span : find_spans(text)) {
    if (span.kind < SpanKind::user_pattern || own_spans.contains(span.of(text)))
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

// Removes the units of the first invented span, but no term. Returns that span, or nothing.
std::string remove_invented_span(std::vector<TargetUnit>& units, std::string_view source,
                                 const std::set<std::string_view>& own_spans, const FindSpans& find_spans) {
  std::string text;
  std::vector<TextRange> ranges;
  for (const TargetUnit& unit : units) {
    if (unit.follows_space) text += ' ';
    ranges.push_back({text.size(), text.size() + unit.text.size()});
    text += unit.text;
  }
  for (const TextRange span : invented_spans(text, source, own_spans, find_spans)) {
    const std::size_t before = units.size();
    for (std::size_t i = before; i-- > 0;) {
      if (units[i].is_term || ranges[i].end <= span.begin || ranges[i].begin >= span.end) continue;
      if (i + 1 < units.size() && is_word_character(first_character(units[i + 1].text)))
        units[i + 1].follows_space = units[i + 1].follows_space || units[i].follows_space;
      units.erase(units.begin() + static_cast<std::ptrdiff_t>(i));
    }
    if (units.size() < before) return std::string(span.of(text));
  }
  return {};
}

void restore_spans(SourceLine& line, const Segmenter& segmenter, const FindSpans& find_spans) {
  std::set<std::string_view> own_spans;
  for (const Sentence& sentence : line.sentences) {
    for (const TakenSpan& span : sentence.spans) own_spans.insert(span.text);
    // A sentence that is copied has not had its spans taken out.
    for (const Span& span : find_spans(sentence.verbatim)) own_spans.insert(span.of(sentence.verbatim));
  }
  std::string first_invented;
  for (Sentence& sentence : line.sentences) {
    for (TextHypothesis& hypothesis : sentence.hypotheses) {
      std::vector<TargetUnit> units = target_units(hypothesis, sentence.source, segmenter);
      for (std::string invented;
           !(invented = remove_invented_span(units, sentence.source.text, own_spans, find_spans)).empty();) {
        if (first_invented.empty() && &hypothesis == sentence.hypotheses.data()) first_invented = invented;
      }
      hypothesis.text = place_spans(sentence, units);
    }
  }
  if (first_invented.empty()) return;
  line.translation.note(NoticeKind::invented_span,
                        "the model wrote '{}', which would pass for a protected span and is left out",
                        shown_token(first_invented));
}

// Sentences of a script without spaces need one between them when their translations are in another.
bool lacks_space(std::string_view left, std::string_view right) {
  constexpr int kFirstWideSign = 0x3000;
  const auto is_spaced = [](int code) { return code >= 0 && code < kFirstWideSign && !is_unspaced(code); };
  return is_spaced(last_character(left)) && is_spaced(first_character(right));
}

TextHypothesis join_sentences(const SourceLine& line, std::size_t rank) {
  TextHypothesis joined;
  bool follows_translation = false;
  for (const Sentence& sentence : line.sentences) {
    joined.text += sentence.spacing + sentence.verbatim;
    if (!sentence.hypotheses.empty()) {
      const TextHypothesis& part = sentence.hypotheses[std::min(rank, sentence.hypotheses.size() - 1)];
      if (follows_translation && sentence.spacing.empty() && lacks_space(joined.text, part.text)) joined.text += ' ';
      joined.text += part.text;
      joined.score += part.score;
      joined.tokens.insert(joined.tokens.end(), part.tokens.begin(), part.tokens.end());
      joined.truncated = joined.truncated || part.truncated;
      joined.was_empty = joined.was_empty || part.was_empty;
    }
    follows_translation = !sentence.hypotheses.empty();
  }
  joined.text += line.spacing;
  return joined;
}

}  // namespace

TextTranslation assemble_line(SourceLine line, const Segmenter& target_segmenter, const FindSpans& find_spans) {
  if (line.has_spans) restore_spans(line, target_segmenter, find_spans);
  TextTranslation& translation = line.translation;
  if (!line.has_spans && line.sentences.size() == 1 && line.sentences[0].spacing.empty() && line.spacing.empty()) {
    translation.hypotheses = std::move(line.sentences[0].hypotheses);
    return std::move(translation);
  }
  std::size_t ranks = line.has_spans ? 1 : 0;
  for (const Sentence& sentence : line.sentences) ranks = std::max(ranks, sentence.hypotheses.size());
  for (std::size_t rank = 0; rank < ranks; ++rank) translation.hypotheses.push_back(join_sentences(line, rank));
  return std::move(translation);
}

}  // namespace nmt

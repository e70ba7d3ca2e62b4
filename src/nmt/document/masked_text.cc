#include "nmt/document/masked_text.h"

#include <algorithm>

#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

bool closes_phrase(int code) {
  return code == '.' || code == ',' || code == ';' || code == ':' || code == '!' || code == '?' ||
         has_category(code, "Pe");
}

// Says whether a space takes the place of a run of spans, between the characters `left` and `right`.
bool leaves_space(std::span<const TakenSpan> run, int left, int right) {
  if (left < 0 || right < 0) return false;
  if (!is_white_space(run.back().after) && closes_phrase(right)) return false;
  if (!is_white_space(run.front().before) && has_category(left, "Ps")) return false;
  const auto was_spaced = [](const TakenSpan& span) {
    return is_white_space(span.before) || is_white_space(span.after);
  };
  if (std::ranges::any_of(run, was_spaced)) return true;
  // One tag inside a word only formats it, as in <b>un</b>done.
  const bool formats = run.size() == 1 && run[0].kind <= SpanKind::closing_tag;
  return !formats && is_word_character(left) && is_word_character(right);
}

// Returns a range between two spans, edited and without the spaces at its ends. An edit may run across spans, and its
// text stands where it begins. `edits` loses those that are done.
MaskedText edited(std::string_view sentence, TextRange range, std::span<const Edit>& edits) {
  MaskedText part;
  for (std::size_t at = range.begin; at < range.end; ++at) {
    while (!edits.empty() && edits[0].end <= at) edits = edits.subspan(1);
    if (edits.empty() || at < edits[0].begin) {
      part.text += sentence[at];
    } else if (at == edits[0].begin) {
      part.text += edits[0].text;
    }
    part.origins.resize(part.text.size(), at);
  }
  const std::string_view kept = without_spaces(part.text);
  const auto first = part.origins.begin() + (kept.data() - part.text.data());
  return {.text = std::string(kept), .origins = {first, first + std::ssize(kept)}};
}

}  // namespace

MaskedText mask(std::string_view sentence, std::span<const Span> spans, std::span<const Edit> edits) {
  MaskedText masked = edited(sentence, {0, spans.empty() ? sentence.size() : spans[0].begin}, edits);
  std::size_t run_start = 0;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    const Span& span = spans[i];
    masked.spans.push_back({std::string(span.of(sentence)), span.kind, masked.text.size(),
                            last_character(sentence.substr(0, span.begin)), first_character(sentence.substr(span.end)),
                            span.begin});
    const MaskedText next =
        edited(sentence, {span.end, i + 1 < spans.size() ? spans[i + 1].begin : sentence.size()}, edits);
    if (next.text.empty()) continue;
    if (leaves_space(std::span(masked.spans).subspan(run_start), last_character(masked.text),
                     first_character(next.text))) {
      masked.text += ' ';
      masked.origins.push_back(span.begin);
    }
    masked.text += next.text;
    masked.origins.insert(masked.origins.end(), next.origins.begin(), next.origins.end());
    run_start = i + 1;
  }
  return masked;
}

}  // namespace nmt

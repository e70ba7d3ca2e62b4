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

}  // namespace

MaskedText mask(std::string_view line, TextRange range, std::span<const Span> spans) {
  if (spans.empty()) return {std::string(range.of(line))};
  MaskedText masked{std::string(without_spaces(TextRange{range.begin, spans[0].begin}.of(line)))};
  std::size_t run_start = 0;
  for (std::size_t i = 0; i < spans.size(); ++i) {
    const Span& span = spans[i];
    masked.spans.push_back({std::string(span.of(line)), span.kind, masked.text.size(),
                            last_character(TextRange{range.begin, span.begin}.of(line)),
                            first_character(TextRange{span.end, range.end}.of(line))});
    const std::string_view text =
        without_spaces(TextRange{span.end, i + 1 < spans.size() ? spans[i + 1].begin : range.end}.of(line));
    if (text.empty()) continue;
    if (leaves_space(std::span(masked.spans).subspan(run_start), last_character(masked.text), first_character(text)))
      masked.text += ' ';
    masked.text += text;
    run_start = i + 1;
  }
  return masked;
}

}  // namespace nmt

#include "nmt/document/line_cutting.h"

#include <algorithm>
#include <set>

#include "nmt/document/text_without_markup.h"
#include "nmt/unicode/characters.h"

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

bool is_inside(std::size_t offset, std::span<const TextRange> ranges) {
  const auto range = std::ranges::upper_bound(ranges, offset, {}, &TextRange::end);
  return range != ranges.end() && range->begin < offset;
}

}  // namespace

std::vector<TextRange> cut_line(std::string_view line, std::span<const Span> spans, std::span<const TextRange> whole,
                                const SentenceSplitter* splitter) {
  std::set<std::size_t> cuts{line.size()};
  for (const Span& span : spans) {
    if (span.is_tag() && is_block_tag(span.of(line))) cuts.insert({span.begin, span.end});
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
    const std::string_view text = without_spaces(TextRange{from, cut}.of(line));
    const auto begin = static_cast<std::size_t>(text.data() - line.data());
    if (!text.empty()) ranges.push_back({begin, begin + text.size()});
    from = cut;
  }
  return ranges;
}

}  // namespace nmt

#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nmt/document/protected_spans.h"

namespace nmt {

// A span that is out of its sentence, with all that putting it back needs.
struct TakenSpan {
  std::string text;
  SpanKind kind = SpanKind::placeholder;
  std::size_t offset = 0;  // The span stood at this byte of the masked text.
  int before = -1;         // The span stood between these two characters. An end of the sentence is -1.
  int after = -1;
  std::size_t origin = 0;  // The span began at this byte of the sentence.
  int tokens_before = 0;   // Whoever tokenises the masked text counts these.
};

// The model reads this text in the place of a range.
struct Edit : TextRange {
  std::string text;
};

// A sentence without its protected spans.
struct MaskedText {
  std::string text;
  std::vector<TakenSpan> spans;
  std::vector<std::size_t> origins;  // [bytes of the text] the byte of the sentence that it comes from

  // Returns where the text has what lies at this byte of the sentence, or else what follows it.
  [[nodiscard]] std::size_t offset_of(std::size_t origin) const {
    return std::ranges::lower_bound(origins, origin) - origins.begin();
  }
};

// Takes the spans out of a sentence, and makes the edits. Both are in order. What is left is spaced as prose would be.
[[nodiscard]] MaskedText mask(std::string_view sentence, std::span<const Span> spans, std::span<const Edit> edits = {});

}  // namespace nmt

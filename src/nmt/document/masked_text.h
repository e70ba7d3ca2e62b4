#pragma once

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
};

// A sentence without its protected spans.
struct MaskedText {
  std::string text;
  std::vector<TakenSpan> spans;
};

// Takes the spans out of that range of the line, which holds them all. What is left is spaced as prose would be.
[[nodiscard]] MaskedText mask(std::string_view line, TextRange range, std::span<const Span> spans);

}  // namespace nmt

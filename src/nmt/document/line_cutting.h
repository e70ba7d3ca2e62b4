#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "nmt/document/protected_spans.h"
#include "nmt/document/sentence_splitter.h"

namespace nmt {

// Cuts a line at its line ends and tabs, at the block tags among the spans, and into sentences if there is a splitter.
// No cut falls inside a span or inside one of `whole`. Only white space lies between the ranges.
[[nodiscard]] std::vector<TextRange> cut_line(std::string_view line, std::span<const Span> spans,
                                              std::span<const TextRange> whole, const SentenceSplitter* splitter);

// Returns where a sentence begins after any markers of a list, a heading or a quotation.
[[nodiscard]] std::size_t past_markers(std::string_view line, TextRange sentence, std::span<const Span> spans,
                                       std::span<const TextRange> whole);

// Returns the label before a sentence's first capital, such as "10:30" or "{name}:", which is then no part of it. The
// range is empty if there is none. A label has no letter outside its spans.
[[nodiscard]] TextRange label_of(std::string_view line, TextRange sentence, std::span<const Span> spans);

// Cuts a sentence in two near its middle, where it hurts least: between clauses, or else between words. No cut falls
// inside a span or inside one of `whole`. With `only_at_spaces`, none falls inside a word either.
[[nodiscard]] std::optional<std::array<TextRange, 2>> halves_of(std::string_view line, TextRange sentence,
                                                                std::span<const Span> spans,
                                                                std::span<const TextRange> whole, bool only_at_spaces);

}  // namespace nmt

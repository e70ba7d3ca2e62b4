#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "nmt/document/protected_spans.h"
#include "nmt/document/sentence_splitter.h"

namespace nmt {

// Cuts a line at HTML's block tags among the spans, and into sentences if there is a splitter. No cut falls inside a
// span or inside one of `whole`. Only white space lies between the ranges.
[[nodiscard]] std::vector<TextRange> cut_line(std::string_view line, std::span<const Span> spans,
                                              std::span<const TextRange> whole, const SentenceSplitter* splitter);

}  // namespace nmt

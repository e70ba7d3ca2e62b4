#pragma once

#include <functional>

#include "nmt/translate/source_line.h"

namespace nmt {

using FindSpans = std::function<std::vector<Span>(std::string_view)>;

// Joins the translations of a line's sentences, with their spans and the line's own spacing. The line's k-th hypothesis
// is made of each sentence's k-th.
[[nodiscard]] TextTranslation assemble_line(SourceLine line, const Segmenter& target_segmenter,
                                            const FindSpans& find_spans);

}  // namespace nmt

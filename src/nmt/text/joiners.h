#pragma once

#include <string>
#include <string_view>

#include "nmt/text/vocabulary.h"

namespace nmt {

// Whether these are the labels of OpenNMT's case feature: C, L, M, N and U, or some of them.
[[nodiscard]] bool is_case_feature(const Vocabulary& labels);

// Undoes OpenNMT's tokeniser. It joins tokens at their joiners, decodes escapes and drops the labels. Case comes from
// the tokeniser's markup, or with `has_case` from each first label. Placeholders stay as they are.
[[nodiscard]] std::string undo_tokenization(std::string_view line, bool has_case);

}  // namespace nmt

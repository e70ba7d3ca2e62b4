#pragma once

#include <string>
#include <vector>

#include "nmt/translate/aligned_text.h"
#include "nmt/translate/target_units.h"

namespace nmt {

// Returns the text of the units with each of the sentence's hidden spans put back once, where the attention points.
// Pairs of tags keep their nesting whatever the attention is, and only they may change their order. A span with a
// stand-in stays within its own tags, and placeholders such as %s keep their order.
[[nodiscard]] AlignedText place_spans(const Sentence& sentence, std::vector<TargetUnit> units);

}  // namespace nmt

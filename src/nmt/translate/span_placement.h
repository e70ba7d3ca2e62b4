#pragma once

#include <span>
#include <string>

#include "nmt/translate/source_line.h"
#include "nmt/translate/target_units.h"

namespace nmt {

// Returns the text of the units with each of the sentence's spans put back once, where the attention points. Pairs of
// tags keep their nesting whatever the attention is, and only they may change their order.
[[nodiscard]] std::string place_spans(const Sentence& sentence, std::span<const TargetUnit> units);

}  // namespace nmt

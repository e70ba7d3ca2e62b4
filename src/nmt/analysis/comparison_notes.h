#pragma once

#include <string>
#include <vector>

#include "nmt/analysis/comparison.h"

namespace nmt {

// Says what a reader must know before trusting the figures, each thing once however many runs it concerns. The
// comparison is complete but for its notes.
[[nodiscard]] std::vector<std::string> comparison_notes(const Comparison& comparison,
                                                        const std::vector<Record>& records, int epoch);

}  // namespace nmt

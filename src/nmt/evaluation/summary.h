#pragma once

#include <string>
#include <vector>

#include "nmt/analysis/grid.h"
#include "nmt/evaluation/evaluation.h"

// An evaluation in words and as a table, for a terminal and for its page.
namespace nmt {

[[nodiscard]] Grid score_grid(const Evaluation& evaluation);
// Says of each system but the baseline whether it is better, worse or not to be told apart.
[[nodiscard]] std::vector<std::string> verdicts(const Evaluation& evaluation);
// Says how the figures were made, so that others can compare theirs.
[[nodiscard]] std::string method_note(const Evaluation& evaluation);

// Returns all three.
[[nodiscard]] std::string summary_text(const Evaluation& evaluation);

}  // namespace nmt

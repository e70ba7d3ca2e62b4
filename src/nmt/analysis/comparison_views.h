#pragma once

#include <string>

#include "nmt/analysis/comparison.h"
#include "nmt/analysis/grid.h"

namespace nmt {

// For people: rounded figures under indented names.
[[nodiscard]] Grid nodes_grid(const Comparison& comparison);
// Empty if nothing is known to differ.
[[nodiscard]] Grid differences_grid(const Comparison& comparison);

[[nodiscard]] std::string comparison_text(const Comparison& comparison);
[[nodiscard]] std::string comparison_markdown(const Comparison& comparison);
[[nodiscard]] std::string comparison_csv(const Comparison& comparison);
[[nodiscard]] std::string comparison_json(const Comparison& comparison);

}  // namespace nmt

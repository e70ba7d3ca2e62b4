#pragma once

#include <string>

#include "nmt/analysis/comparison.h"
#include "nmt/analysis/grid.h"

namespace nmt {

// This view is for people, with rounded figures under indented names.
[[nodiscard]] Grid nodes_grid(const Comparison& comparison);
// These have a column for each run, and are empty if nothing is known.
[[nodiscard]] Grid activity_grid(const Comparison& comparison);
[[nodiscard]] Grid conditions_grid(const Comparison& comparison);
[[nodiscard]] Grid quality_grid(const Comparison& comparison);
[[nodiscard]] Grid memory_grid(const Comparison& comparison);
[[nodiscard]] Grid differences_grid(const Comparison& comparison);

// The text fits the page's width, however many runs there are.
[[nodiscard]] std::string comparison_text(const Comparison& comparison);
[[nodiscard]] std::string comparison_markdown(const Comparison& comparison);
[[nodiscard]] std::string comparison_csv(const Comparison& comparison);

}  // namespace nmt

#pragma once

#include <string>

#include "nmt/analysis/comparison.h"
#include "nmt/analysis/grid.h"

namespace nmt {

// This view is for people, with rounded figures under indented names.
[[nodiscard]] Grid nodes_grid(const Comparison& comparison);
// Lists how the runs' settings differ. It is empty if nothing is known to.
[[nodiscard]] Grid differences_grid(const Comparison& comparison);

[[nodiscard]] std::string comparison_text(const Comparison& comparison);
[[nodiscard]] std::string comparison_markdown(const Comparison& comparison);
[[nodiscard]] std::string comparison_csv(const Comparison& comparison);
[[nodiscard]] std::string comparison_json(const Comparison& comparison);

}  // namespace nmt

#pragma once

#include <string>

#include "nmt/analysis/comparison.h"

namespace nmt {

// Holds all of the comparison, unrounded. docs/reference/formats.md describes it.
[[nodiscard]] std::string comparison_json(const Comparison& comparison);

}  // namespace nmt

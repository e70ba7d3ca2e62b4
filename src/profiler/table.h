#pragma once

#include <string>
#include <vector>

#include "profiler/tree.h"

namespace nmt::profiler {

struct TableOptions {
  double peak = 0;   // The device's peak is in FLOP/s, and 0 if it is unknown.
  int depth = 0;     // This many levels are shown, or all with 0.
  int decimals = 3;  // Seconds have this many.
};

// Formats the tree as aligned lines under a heading. Shares are of the top-level node, and empty columns are left out.
[[nodiscard]] std::vector<std::string> format_table(const Node& root, const TableOptions& options = {});

// Pads cells into columns: the first to the left, and the others to the right.
[[nodiscard]] std::vector<std::string> align_columns(const std::vector<std::vector<std::string>>& rows);

}  // namespace nmt::profiler

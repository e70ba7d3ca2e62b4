#pragma once

#include <string>
#include <vector>

#include "profiler/tree.h"

namespace nmt::profiler {

struct TableOptions {
  double peak = 0;  // the device's operations per second; 0 if unknown
  int depth = 0;    // levels to show; 0 shows all
};

// The tree as aligned lines under a heading. Shares are of the top-level node, and empty columns are left out.
[[nodiscard]] std::vector<std::string> format_table(const Node& root, const TableOptions& options = {});

// Pads cells into columns: the first to the left, and the others to the right.
[[nodiscard]] std::vector<std::string> align_columns(const std::vector<std::vector<std::string>>& rows);

}  // namespace nmt::profiler

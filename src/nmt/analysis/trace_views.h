#pragma once

#include <string>
#include <utility>
#include <vector>

#include "nmt/analysis/grid.h"
#include "nmt/profile/record.h"

// These views show what only a trace knows. Each is empty for any other profile.
namespace nmt {

// Has a column for each named process that used a device or communicated.
[[nodiscard]] Grid activity_grid(const std::vector<std::pair<std::string, Activity>>& columns);
// Lists the operators with most time of their own.
[[nodiscard]] Grid operators_grid(const EpochProfile& epoch);
// Says if the run is launch-bound, or waits for communication or copies.
[[nodiscard]] std::vector<std::string> trace_findings(const EpochProfile& epoch);

}  // namespace nmt

#pragma once

#include <vector>

#include "nmt/profile/record.h"

namespace nmt {

// Returns speed against each option that the measured runs vary, as a list of {axis, unit, series: [{name, points: [[x,
// y]]}]}. Runs that differ in nothing else make one series.
[[nodiscard]] nlohmann::json sweeps(const std::vector<Record>& records, int epoch);

}  // namespace nmt

#pragma once

#include <vector>

#include "nmt/prediction/device_description.h"

namespace nmt {

// Fits each node's costs to several `train` trees, which have different work. Every tree weighs the same, whatever its
// time.
[[nodiscard]] std::map<std::string, NodeCost> fit_costs(const std::vector<profiler::Node>& trees);

// Predicts each tree but the first from a fit to the others, and returns the root mean square of the errors, as a
// fraction. The first must be the smallest: it is there to fix the cost of a step, and no real model lies beyond it.
[[nodiscard]] double cross_validate(const std::vector<profiler::Node>& trees, const Hardware& hardware);

}  // namespace nmt

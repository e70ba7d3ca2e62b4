#pragma once

#include <memory>

#include "kernels/gpu/module.h"
#include "kernels/planner.h"

namespace nmt::kernels {

// Needs neither a GPU nor the module. It plans for the newest cards, which take the most memory.
[[nodiscard]] std::unique_ptr<Planner> make_cuda_planner(const ModuleSettings& settings);

}  // namespace nmt::kernels

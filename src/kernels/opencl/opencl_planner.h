#pragma once

#include <memory>

#include "kernels/gpu/module.h"
#include "kernels/planner.h"

namespace nmt::kernels {

// Needs neither a device nor the module. It plans for a device whose buffers are large enough for any logits.
[[nodiscard]] std::unique_ptr<Planner> make_opencl_planner(const ModuleSettings& settings);

}  // namespace nmt::kernels

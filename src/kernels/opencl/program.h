#pragma once

#include "kernels/opencl/device.h"

namespace nmt::kernels::opencl {

// Returns our kernels for the device. They are compiled once, and then come from the folder nmt in the user's cache.
[[nodiscard]] cl::Program load_program(const Device& device);

}  // namespace nmt::kernels::opencl

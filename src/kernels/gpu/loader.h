#pragma once

#include <cstdint>

#include "kernels/gpu/module.h"

namespace nmt::kernels {

enum class Api : std::uint8_t { cuda, opencl };

// Loads the module from NMT_CUDA_MODULE or NMT_OPENCL_MODULE, or else from the lib folder of the installation. A
// failure throws DeviceUnavailable, naming what is missing.
[[nodiscard]] const DeviceModule& load_module(Api api);

}  // namespace nmt::kernels

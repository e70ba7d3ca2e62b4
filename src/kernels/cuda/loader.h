#pragma once

#include <memory>

#include "kernels/cuda/module.h"

// Both load the CUDA module on first use, from NMT_CUDA_MODULE or else from the lib folder of the installation.
// A failure throws GpuUnavailable, naming what is missing.
namespace nmt::kernels {

[[nodiscard]] int count_cuda_devices();
[[nodiscard]] std::unique_ptr<Backend> make_cuda_backend(const CudaSettings& settings);

}  // namespace nmt::kernels

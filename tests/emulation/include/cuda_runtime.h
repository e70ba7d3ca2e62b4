#pragma once

// Stands in for the toolkit's header of this name, so that a C++ compiler can build the kernels. Types and the C API
// come from the real headers.

#include <cuda_runtime_api.h>
#include <math.h>  // NOLINT(*-deprecated-headers): kernels call these without std::

#include <cstdint>
#include <cstring>
#include <functional>
#include <tuple>

// NOLINTBEGIN(*-reserved-identifier, *-identifier-naming): CUDA's names
#undef __shared__
#define __shared__ static  // blocks run one at a time
#undef __launch_bounds__
#define __launch_bounds__(...)
#undef __grid_constant__
#define __grid_constant__
#undef __forceinline__
#define __forceinline__ inline

extern uint3 threadIdx;
extern uint3 blockIdx;
extern dim3 blockDim;
extern dim3 gridDim;

namespace emulation {

cudaError_t launch(const cudaLaunchConfig_t& config, std::function<void()> thread);
void block_barrier();
std::uint64_t shuffle_xor(unsigned mask, std::uint64_t value, int distance);

}  // namespace emulation

inline void __syncthreads() { emulation::block_barrier(); }

template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int distance) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  bits = emulation::shuffle_xor(mask, bits, distance);
  std::memcpy(&value, &bits, sizeof(T));
  return value;
}

// The arguments are copied now and the kernel runs later, as on a device.
template <typename... Parameters, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               const Arguments&... arguments) {
  // NOLINTNEXTLINE(*-sizeof-expression): some parameters are pointers
  static_assert((sizeof(Parameters) + ... + 0) <= 4096, "a kernel's parameters are limited to 4 KB");
  return emulation::launch(*config,
                           [kernel, copies = std::tuple<Parameters...>(arguments...)] { std::apply(kernel, copies); });
}
// NOLINTEND(*-reserved-identifier, *-identifier-naming)

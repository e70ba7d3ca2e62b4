#pragma once

#include <algorithm>
#include <cstddef>

#include "kernels/backend.h"

// These rules lay out the device's data. They name no OpenCL type, so a run can be planned without the module.
namespace nmt::kernels::opencl {

// No graph is replayed, so any shape will do and sequences are packed. Loops still count as recorded, since events
// around a step's small kernels would cost more than they tell.
constexpr BackendTraits kTraits{.has_own_memory = true, .records_sequences = true};

inline Matrix dense_shape(int rows, int cols) { return {nullptr, rows, cols, cols}; }

// A GEMM that would need more scratch memory than this is cut into parts.
constexpr std::size_t kMostScratchBytes = std::size_t{256} << 20U;

// For a large GEMM, CLBlast copies the three matrices into whole tiles. This much holds those of any GEMM with a
// weight.
inline std::size_t gemm_scratch_bytes(Matrix weight, int rows) {
  const auto tiled = [](int size) { return static_cast<std::size_t>(round_up(size, 128)); };
  const std::size_t values =
      tiled(weight.rows) * tiled(weight.cols) + tiled(rows) * (tiled(weight.rows) + tiled(weight.cols));
  return std::min(values * sizeof(float), kMostScratchBytes);
}

}  // namespace nmt::kernels::opencl

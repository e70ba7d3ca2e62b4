#pragma once

#include <algorithm>
#include <cstddef>

#include "kernels/matrix.h"

// These sizes are the same for every module, and for the planners that stand in for them.
namespace nmt::kernels::gpu {

// cuBLAS takes its fast bf16 kernels only if a GEMM's sizes and pitches are all multiples of this. It is not enough to
// pad the pitch: on an H100, a size of 500 in place of 504 takes twice the time. CLBlast's vector loads need 8 at most.
constexpr int kGemmMultiple = 8;

// Returns a matrix's side with its padding. Long rows become whole 128-byte lines, which is faster still.
constexpr int padded(int size) { return round_up(size, size > 448 ? 64 : kGemmMultiple); }

// Transfers go through buffers of this size.
constexpr std::size_t kTransferBytes = std::size_t{4} << 20U;

inline int logit_rows_per_chunk(std::size_t budget, int words) {
  constexpr std::size_t kBlock = 64;
  return static_cast<int>(std::clamp<std::size_t>(budget / (kBlock * words * sizeof(float)), 1, 1024) * kBlock);
}

}  // namespace nmt::kernels::gpu

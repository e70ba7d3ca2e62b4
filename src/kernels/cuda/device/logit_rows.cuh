#pragma once

#include <algorithm>
#include <cfloat>

#include "kernels/cuda/device/reductions.cuh"

// These helpers serve kernels in which a block takes one row of logits.
namespace nmt::kernels::cuda {

constexpr int kMaxRowThreads = 512;

inline int threads_for_row(int words) { return std::min(kMaxRowThreads, round_up(divide_up(words, 16), kWarp)); }

// Calls visit(col, logits + bias) for this thread's float4s of the row.
template <bool kAligned, class Visit>
__device__ __forceinline__ void for_own_logits(const Float4View<kAligned>& logits, const Float4View<kAligned>& bias,
                                               const Visit& visit) {
  struct Loaded {
    Float4 logits, bias;
  };
  with_batched_loads<4>(
      threadIdx.x * 4, logits.cols, blockDim.x * 4,
      [&](int col) { return Loaded{logits.load(blockIdx.x, col), bias.load(0, col)}; },
      [&](int col, const Loaded& loaded) { visit(col, loaded.logits + loaded.bias); });
}

// Visits the row likewise, and returns its log-sum-exp. That takes no second pass, since each thread rescales its sum
// whenever its maximum grows.
template <bool kAligned, class Visit>
__device__ __forceinline__ float log_sum_exp(const Float4View<kAligned>& logits, const Float4View<kAligned>& bias,
                                             const Visit& visit) {
  float largest = -FLT_MAX;
  float total = 0;
  for_own_logits(logits, bias, [&](int col, Float4 loaded) {
    const Float4 x = each_lane([&](int i) { return col + i < logits.cols ? loaded[i] : -INFINITY; });
    const float grown = fmaxf(fmaxf(largest, fmaxf(x[0], x[1])), fmaxf(x[2], x[3]));
    total = total * expf(largest - grown) + expf(x[0] - grown) + expf(x[1] - grown) + expf(x[2] - grown) +
            expf(x[3] - grown);
    largest = grown;
    visit(col, loaded);
  });
  const float row_largest = block_reduce(largest, Max());
  return row_largest + logf(block_reduce(total * expf(largest - row_largest), Sum()));
}

}  // namespace nmt::kernels::cuda

#pragma once

#include "kernels/cuda/device/launch.cuh"

// These reductions use a fixed order and no atomics, so that results repeat. Every thread gets the result.
namespace nmt::kernels::cuda {

constexpr int kWarp = 32;

struct Sum {
  template <typename T>
  __device__ T operator()(T a, T b) const {
    return a + b;
  }
};

struct Max {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
  __device__ std::uint64_t operator()(std::uint64_t a, std::uint64_t b) const { return a > b ? a : b; }
};

template <typename T, class Combine>
__device__ __forceinline__ T warp_reduce(T value, Combine combine) {
  for (int distance = kWarp / 2; distance > 0; distance /= 2)
    value = combine(value, __shfl_xor_sync(0xFFFFFFFFU, value, distance));
  return value;
}

template <typename T, class Combine>
__device__ __forceinline__ T block_reduce(T value, Combine combine) {
  __shared__ T of_warp[kWarp];  // NOLINT(*-c-arrays)
  value = warp_reduce(value, combine);
  __syncthreads();  // An earlier call may still be reading.
  if (threadIdx.x % kWarp == 0) of_warp[threadIdx.x / kWarp] = value;
  __syncthreads();
  value = of_warp[0];
  for (unsigned warp = 1; warp < blockDim.x / kWarp; ++warp) value = combine(value, of_warp[warp]);
  return value;
}

// Sums `value` down each column of threads, in a block whose threads stand in rows of `width`, each above one float4.
// Unlike in the other reductions, only the first row gets the result.
template <int kMaxThreads>
__device__ __forceinline__ Float4 column_reduce(Float4 value, int width) {
  __shared__ Float4 partial[kMaxThreads];  // NOLINT(*-c-arrays)
  __syncthreads();                         // An earlier call may still be reading.
  partial[threadIdx.x] = value;
  __syncthreads();
  if (static_cast<int>(threadIdx.x) >= width) return {};
  for (unsigned below = threadIdx.x + width; below < blockDim.x; below += width) value = value + partial[below];
  return value;
}

}  // namespace nmt::kernels::cuda

#pragma once

#include "kernels/cuda/device/quads.cuh"

// Reductions in a fixed order, without atomics, so that results repeat. Every thread gets the result.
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
};

struct Min {
  __device__ int operator()(int a, int b) const { return a < b ? a : b; }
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
  __syncthreads();  // an earlier call may still be reading
  if (threadIdx.x % kWarp == 0) of_warp[threadIdx.x / kWarp] = value;
  __syncthreads();
  value = of_warp[0];
  for (unsigned warp = 1; warp < blockDim.x / kWarp; ++warp) value = combine(value, of_warp[warp]);
  return value;
}

// A block takes a strip of 16 quads, and walks down it 32 rows at a time.
constexpr int kStripQuads = 16;
constexpr int kStripRows = 32;

template <class Term>
__global__ void __launch_bounds__(kStripQuads* kStripRows)
    sum_columns_kernel(int rows, int cols, View output, Write write, Term term) {
  __shared__ Quad partial[kStripRows][kStripQuads];  // NOLINT(*-c-arrays)
  const int quad = threadIdx.x % kStripQuads;
  const int first_row = threadIdx.x / kStripQuads;
  const int col = (blockIdx.x * kStripQuads + quad) * 4;
  Quad sum{};
  for (int row = first_row; row < rows && col < cols; row += kStripRows) sum = sum + term(row, col);
  partial[first_row][quad] = sum;
  __syncthreads();
  if (first_row > 0) return;
  for (int row = 1; row < kStripRows; ++row) sum = sum + partial[row][quad];
  output.store(0, col, sum, write);
}

// output[0] = the sum over rows of term(row, col), which is called once for each quad.
template <class Term>
void sum_columns(cudaStream_t stream, int rows, int cols, Matrix output, Write write, const Term& term) {
  launch(sum_columns_kernel<Term>, divide_up(cols, 4 * kStripQuads), kStripQuads * kStripRows, stream, rows, cols,
         View(output), write, term);
}

}  // namespace nmt::kernels::cuda

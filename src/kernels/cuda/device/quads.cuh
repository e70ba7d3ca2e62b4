#pragma once

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <limits>

#include "kernels/cuda/check.h"
#include "kernels/matrix.h"

// Kernels move four floats at a time: one 16-byte access where a matrix is aligned, and four guarded ones at a ragged
// edge or where it is not.
namespace nmt::kernels::cuda {

struct Quad {
  float lanes[4];  // NOLINT(*-c-arrays): std::array has no device functions

  __device__ float operator[](int lane) const { return lanes[lane]; }
};

template <class Lane>
__device__ __forceinline__ Quad each_lane(const Lane& lane) {
  return {{lane(0), lane(1), lane(2), lane(3)}};
}

__device__ __forceinline__ Quad operator+(Quad a, Quad b) {
  return each_lane([&](int i) { return a[i] + b[i]; });
}

__device__ __forceinline__ Quad operator*(float factor, Quad a) {
  return each_lane([&](int i) { return factor * a[i]; });
}

__device__ __forceinline__ float dot(Quad a, Quad b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]; }

__device__ __forceinline__ Quad sigmoid_of(Quad x) {
  return each_lane([&](int k) { return 1 / (1 + expf(-x[k])); });
}

__device__ __forceinline__ Quad tanh_of(Quad x) {
  return each_lane([&](int k) { return tanhf(x[k]); });
}

// An fp32 matrix as kernels see it. Quads start at columns that are multiples of 4.
struct View {
  __host__ __device__ explicit View(const Matrix& matrix)
      : data(reinterpret_cast<float*>(matrix.data)),
        pitch(matrix.pitch),
        rows(matrix.rows),
        cols(matrix.cols),
        vector_end(reinterpret_cast<std::uintptr_t>(matrix.data) % 16 == 0 && matrix.pitch % 4 == 0 ? matrix.cols - 3
                                                                                                    : 0) {}

  __device__ float& at(int row, int col) const { return data[row * pitch + col]; }

  // Zero past the last column.
  __device__ __forceinline__ Quad load(int row, int col) const {
    if (col < vector_end) {
      const float4 all = *reinterpret_cast<const float4*>(&at(row, col));
      return {{all.x, all.y, all.z, all.w}};
    }
    return each_lane([&](int i) { return col + i < cols ? at(row, col + i) : 0.0F; });
  }

  __device__ __forceinline__ void store(int row, int col, Quad value, Write write = Write::overwrite) const {
    if (write == Write::add) value = value + load(row, col);
    if (col < vector_end) {
      *reinterpret_cast<float4*>(&at(row, col)) = float4{value[0], value[1], value[2], value[3]};
      return;
    }
    if (col < cols) at(row, col) = value[0];
    if (col + 1 < cols) at(row, col + 1) = value[1];
    if (col + 2 < cols) at(row, col + 2) = value[2];
    if (col + 3 < cols) at(row, col + 3) = value[3];
  }

  float* data;
  std::ptrdiff_t pitch;
  int rows;
  int cols;
  int vector_end;  // quads that start before this column are whole and aligned
};

// Two values rounded to bf16, the first in the lower half.
__device__ __forceinline__ unsigned pack_bf16(float first, float second) {
  const __nv_bfloat162_raw pair = __floats2bfloat162_rn(first, second);
  return pair.x | (static_cast<unsigned>(pair.y) << 16U);
}

template <typename... Parameters, typename... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, int threads, cudaStream_t stream, const Arguments&... arguments) {
  if (grid.x == 0 || grid.y == 0) return;
  cudaLaunchConfig_t config{};
  config.gridDim = grid;
  config.blockDim = dim3(threads);
  config.stream = stream;
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

// Small blocks, so that even one time step spreads over many multiprocessors.
constexpr int kMapThreads = 128;

template <class Body>
__global__ void __launch_bounds__(kMapThreads) for_each_quad_kernel(unsigned quads, unsigned quads_per_row, Body body) {
  const unsigned index = blockIdx.x * kMapThreads + threadIdx.x;
  if (index < quads) body(static_cast<int>(index / quads_per_row), static_cast<int>(index % quads_per_row * 4));
}

// Calls body(row, col) on the device for each quad of a matrix.
template <class Body>
void for_each_quad(cudaStream_t stream, int rows, int cols, const Body& body) {
  const std::int64_t quads = std::int64_t{rows} * divide_up(cols, 4);
  if (quads > std::numeric_limits<int>::max() - kMapThreads)
    throw std::length_error("a matrix is too large for one kernel");
  launch(for_each_quad_kernel<Body>, divide_up(static_cast<int>(quads), kMapThreads), kMapThreads, stream,
         static_cast<unsigned>(quads), static_cast<unsigned>(divide_up(cols, 4)), body);
}

}  // namespace nmt::kernels::cuda

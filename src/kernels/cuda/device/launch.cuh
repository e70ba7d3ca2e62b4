#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

#include "kernels/cuda/check.h"
#include "kernels/cuda/device/views.cuh"

// These helpers choose a kernel's aligned or misaligned form, and the shape of its grid.
namespace nmt::kernels::cuda {

template <typename... Parameters, typename... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, int threads, cudaStream_t stream, const Arguments&... arguments) {
  if (grid.x == 0 || grid.y == 0) return;
  cudaLaunchConfig_t config{};
  config.gridDim = grid;
  config.blockDim = dim3(threads);
  config.stream = stream;
  check(cudaLaunchKernelEx(&config, kernel, arguments...), "launch a kernel");
}

// Whether every row of each matrix starts on 16 bytes, as a float4 must. An absent matrix counts as aligned.
inline bool are_aligned(std::initializer_list<Matrix> matrices) {
  return std::all_of(matrices.begin(), matrices.end(), [](const Matrix& matrix) {
    return reinterpret_cast<std::uintptr_t>(matrix.data) % (4 * matrix.element_bytes) == 0 && matrix.pitch % 4 == 0;
  });
}

// Calls body(aligned), whose argument is a constant that picks the form of a kernel.
template <class Body>
void with_alignment(std::initializer_list<Matrix> matrices, const Body& body) {
  are_aligned(matrices) ? body(std::true_type()) : body(std::false_type());
}

// Numbers a matrix's elements, or its float4s, row after row.
class Positions {
 public:
  // With small blocks, even one time step spreads over many multiprocessors.
  static constexpr int kThreads = 128;

  Positions() = default;
  static Positions of_elements(int rows, int cols) { return {rows, cols, 1}; }
  static Positions of_float4s(int rows, int cols) { return {rows, divide_up(cols, 4), 4}; }

  [[nodiscard]] constexpr int count() const { return count_; }
  __device__ int row(int index) const { return static_cast<int>(static_cast<unsigned>(index) / per_row_); }
  __device__ int col(int index) const { return static_cast<int>(static_cast<unsigned>(index) % per_row_) * width_; }

  // The grid gives each position a thread, and a thread's index in it may be past the count.
  [[nodiscard]] int blocks() const { return divide_up(count_, kThreads); }
  __device__ static int mine() { return static_cast<int>(blockIdx.x * kThreads + threadIdx.x); }

 private:
  Positions(int rows, int per_row, int width) : per_row_(per_row), width_(width) {
    constexpr std::int64_t kMaxPositions = 2'000'000'000;  // An int must have room to step past the end.
    if (std::int64_t{rows} * per_row > kMaxPositions) throw std::length_error("a matrix is too large for one kernel");
    count_ = rows * per_row;
  }

  int count_ = 0;
  unsigned per_row_ = 1;
  int width_ = 1;
};

template <class Body, class... Views>
__global__ void __launch_bounds__(Positions::kThreads) for_each_kernel(Positions positions, Body body, Views... views) {
  const int index = Positions::mine();
  if (index < positions.count()) body(positions.row(index), positions.col(index), views...);
}

template <class Body, class... Views>
void launch_for_each(cudaStream_t stream, Positions positions, const Body& body, const Views&... views) {
  launch(for_each_kernel<Body, Views...>, positions.blocks(), Positions::kThreads, stream, positions, body, views...);
}

// Calls body(row, col) on the device for each element of a matrix.
template <class Body>
void for_each_element(cudaStream_t stream, int rows, int cols, const Body& body) {
  launch_for_each(stream, Positions::of_elements(rows, cols), body);
}

// Calls body(row, col, views...) on the device for each float4 of a matrix, with the Float4View of the given matrices.
template <class Body, class... Matrices>
void for_each_float4(cudaStream_t stream, int rows, int cols, const Body& body, const Matrices&... matrices) {
  const auto positions = Positions::of_float4s(rows, cols);
  if (are_aligned({matrices...})) return launch_for_each(stream, positions, body, Float4View<true>(matrices)...);
  launch_for_each(stream, positions, body, Float4View<false>(matrices)...);
}

}  // namespace nmt::kernels::cuda

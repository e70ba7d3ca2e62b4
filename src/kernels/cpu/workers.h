#pragma once

#include <optional>
#include <vector>

#include "kernels/cpu/simd/elementwise.h"
#include "kernels/cpu/thread_team.h"
#include "kernels/cpu/tile_kernel.h"
#include "kernels/host_memory.h"

namespace nmt::kernels::cpu {

// Holds what one thread needs to multiply tiles.
struct alignas(64) Worker {
  explicit Worker(TileFormat format) : kernel(format) {}

  Matrix output_tile(int rows, int cols) {
    return Matrix::over(output.reserve<float>(static_cast<std::size_t>(rows) * cols), rows, cols);
  }

  // The output may have any pitch.
  void gemm(const std::byte* packed_left, const std::byte* packed_right, int depth, Matrix destination, Write write) {
    const bool dense = destination.pitch == destination.cols || !kernel.needs_dense_output();
    const Matrix result = dense ? destination : output_tile(destination.rows, destination.cols);
    kernel.gemm(packed_left, packed_right, depth, result, dense ? write : Write::overwrite);
    if (!dense) copy_rows(result, destination, write);
  }

  TileKernel kernel;
  Scratch left;
  int left_first_row = 0;  // `left` holds the current GEMM's block from this row on.
  Scratch right;
  Scratch output;
};

// The threads, each with its worker.
struct Workers {
  Workers(int threads, TileFormat tile_format) : team(threads), format(tile_format) {
    each.reserve(threads);
    for (int thread = 0; thread < threads; ++thread) each.emplace_back(format);
  }

  [[nodiscard]] BackendTraits traits() const {
    return {.holds_int8 = format.quantized(),
            .sparse_gradient = true,
            .weight_bytes = 4 / format.values_per_lane(),
            .concurrency = team.size()};
  }

  ThreadTeam team;
  TileFormat format;
  std::vector<Worker> each;
  std::optional<std::uint32_t> gradient_key;  // See Backend::set_gradient_key.
};

}  // namespace nmt::kernels::cpu

#pragma once

#include <vector>

#include "kernels/cpu/thread_team.h"
#include "kernels/cpu/tile_multiplier.h"
#include "kernels/host_memory.h"

namespace nmt::kernels::cpu {

// What one thread needs to multiply tiles.
struct alignas(64) Worker {
  explicit Worker(TileFormat format) : multiplier(format) {}

  Matrix output_tile(int rows, int cols) {
    return Matrix::over(output.reserve<float>(static_cast<std::size_t>(rows) * cols), rows, cols);
  }

  TileMultiplier multiplier;
  Scratch left;
  Scratch right;
  Scratch output;
};

// The threads, each with its worker.
struct Workers {
  Workers(int threads, TileFormat tile_format) : team(threads), format(tile_format) {
    each.reserve(threads);
    for (int thread = 0; thread < threads; ++thread) each.emplace_back(format);
  }

  ThreadTeam team;
  TileFormat format;
  std::vector<Worker> each;
};

}  // namespace nmt::kernels::cpu

#pragma once

#include <set>
#include <tuple>

#include "kernels/backend.h"
#include "nmt/data/batching.h"

namespace nmt {

// Picks the few batches that a warm-up needs. A GPU builds graphs for each layout, and cuBLAS loads kernels by a GEMM's
// size, so a batch is worth running if it brings a new layout or a new range of token counts on either side.
class BatchShapes {
 public:
  BatchShapes(const kernels::Backend& backend, const Batches& batches) : backend_(backend), batches_(batches) {}

  // Whether the batch has a shape that none before it had on that rank.
  bool add(int batch, int rank = 0);

 private:
  const kernels::Backend& backend_;
  const Batches& batches_;
  std::set<std::tuple<int, bool, int, int>> layouts_;  // rank, side, width and steps
  std::set<std::tuple<int, bool, int>> token_ranges_;  // rank, side and range
};

}  // namespace nmt

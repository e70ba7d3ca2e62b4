#pragma once

#include <cstdint>
#include <vector>

#include "kernels/cpu/simd/sparse.h"
#include "kernels/cpu/thread_team.h"
#include "kernels/operations.h"

namespace nmt::kernels::cpu {

// The generator's backward pass from a sparse gradient G of the logits, as sums of rows in fp32. With smoothing e,
// smoothing weights q and a column of ones for the tokens, the whole gradient is G - e 1 q^T. Its second term adds one
// more row to each sum: the inputs' total to each word's gradient, and the weights' mean to each token's.
//
// The entries come in lists, one for each tile of words and chunk of tokens.
class SparseProducts {
 public:
  explicit SparseProducts(const ThreadTeam& team) : team_(team), terms_(team.size()) {}

  // Empties the lists for another pass.
  void begin(const GeneratorLoss& loss, int tiles, int chunk_tokens);
  [[nodiscard]] std::vector<SparseEntry>& entries(int tile, int chunk) { return entries_[tile * chunks_ + chunk]; }
  [[nodiscard]] std::int64_t count() const;

  // Writes a tile's part of the weight's and the bias's gradients, on the calling thread.
  void weight_gradient(const GeneratorLoss& loss, int tile, Range words, const float* smoothing_weights, int thread);
  // Call it after `weight_gradient` of every tile.
  void input_gradient(const GeneratorLoss& loss);

 private:
  using Sums = std::vector<std::vector<WeightedRow>>;

  [[nodiscard]] Sums& empty_sums(int thread, int count);

  const ThreadTeam& team_;
  int tiles_ = 0;
  int chunk_tokens_ = 0;
  int chunks_ = 0;
  int targets_ = 0;  // This counts the tokens that have a target.
  std::vector<std::vector<SparseEntry>> entries_;
  std::vector<Sums> terms_;          // Each thread sorts entries into these, by word or by token.
  std::vector<float> input_total_;   // [H], over the tokens that have a target
  std::vector<float> weight_means_;  // [tiles, H] each tile's part of q^T weight
};

}  // namespace nmt::kernels::cpu

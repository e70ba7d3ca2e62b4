#pragma once

#include <cstddef>
#include <vector>

#include "kernels/cpu/panels.h"
#include "kernels/cpu/sparse_products.h"
#include "kernels/cpu/workers.h"
#include "kernels/pass_scope.h"

namespace nmt::kernels::cpu {

// The generator with its loss, without ever holding a matrix of logits.
//
// The vocabulary is cut into tiles, which the threads divide, and the tokens into chunks. The logits of one tile and
// one chunk are reduced while they are in cache, and only their exponentials are kept for the backward pass, which
// rescales them into probabilities. Tokens whose exponentials would pass the byte budget go in a further pass.
//
// Tiles are computed transposed, as weight . inputs^T. The large weight matrix is then the left operand, which needs
// no reordering, so it is converted tile by tile and has no packed copy to store or to refresh after each update.
//
// The backward pass takes a few tiles for each thread at a time, as a round. First each tile makes its weights'
// gradient and packs its logits' gradient. Then each block of the inputs' gradient sums over the round's tiles. The
// targets' own terms, which are far larger than the rest, stay out of these GEMMs and are added in fp32.
// For a sparse gradient it only picks each tile's entries, and SparseProducts does the rest.
class TiledGenerator {
 public:
  TiledGenerator(Workers& workers, std::size_t exponentials_budget);

  void prepare(const Weight& weight, int rows, Purpose purpose);
  [[nodiscard]] std::size_t bytes() const;
  void run(const GeneratorLoss& loss, LossTotals& totals);
  // These are the halves of one pass. See Backend::begin_generator_loss.
  void begin(const GeneratorLoss& loss);
  void end(const GeneratorLoss& loss, LossTotals& totals);
  [[nodiscard]] int max_rows_per_pass(int words) const;

 private:
  // One tile's operands for the inputs' gradient.
  struct PackedTile {
    Scratch transposed_weight;  // [block of H][units, words], as left operands
    Scratch logit_gradient;     // [chunk][words, tokens], as right operands
  };

  [[nodiscard]] int exponential_bytes() const { return workers_.format.values_per_lane() > 1 ? 2 : 4; }
  void reshape(Matrix weight, int rows, Purpose purpose);
  void reshape_rounds();
  [[nodiscard]] Range words_of(int tile) const;
  [[nodiscard]] const float* smoothing_weights_of(const GeneratorLoss& loss, int tile) const;
  [[nodiscard]] Matrix exponentials(int tile, int chunk) const;
  [[nodiscard]] std::byte* transposed_weight(int tile, int block) const;
  [[nodiscard]] std::byte* packed_gradient(int tile, int chunk) const;

  [[nodiscard]] PassScope timed(std::string_view node, std::string_view pass) const {
    return {workers_.team.profiler(), node, pass};
  }

  void forward_tile(const GeneratorLoss& loss, int tile, int thread);
  void take_log_sums(Matrix log_sums);
  void add_losses(const GeneratorLoss& loss, LossTotals& totals);
  void backward(const GeneratorLoss& loss);
  void backward_tile(const GeneratorLoss& loss, int tile, Worker& worker) const;
  [[nodiscard]] std::vector<float> largest_gradients(const GeneratorLoss& loss, int tile) const;
  [[nodiscard]] Matrix logit_gradient(const GeneratorLoss& loss, int tile, int chunk, Worker& worker) const;
  void backward_block(const GeneratorLoss& loss, Range tiles, int chunk, int block, Worker& worker) const;
  void sparse_backward(const GeneratorLoss& loss);
  void select_tile(const GeneratorLoss& loss, int tile);

  Workers& workers_;
  std::size_t budget_;

  // These sizes describe the current pass. Tokens are rounded up to whole vectors, and the extra ones have no target.
  int words_ = 0;
  int hidden_ = 0;
  int tile_words_ = 0;
  int tiles_ = 0;
  int tokens_ = 0;
  int round_tiles_ = 0;
  int hidden_blocks_ = 0;
  bool keep_exponentials_ = false;
  Panels transposed_inputs_;  // [H, tokens], a panel per chunk
  Panels inputs_;             // [tokens, H], as one panel
  Scratch exponentials_;      // per tile and chunk [tile's words, chunk's tokens], with 0 for a target
  Scratch input_gradient_;    // per chunk [H, chunk's tokens]
  std::vector<PackedTile> round_;
  Scratch statistics_;
  Matrix factors_;  // [tiles, tokens] each tile's largest logit, then what makes its exponentials probabilities
  Matrix exponential_sums_;  // [tiles, tokens]
  Matrix logit_sums_;        // [tiles, tokens]
  std::vector<float> target_logits_;
  std::vector<float> log_sums_;
  std::vector<float> target_gradients_;
  std::vector<float> smoothing_;        // [tokens], with 0 for a token that has no target
  std::vector<float> uniform_weights_;  // [one tile's words]
  std::vector<std::uint32_t> streams_;  // [tokens] the draws of a sparse gradient
  SparseProducts sparse_{workers_.team};
};

}  // namespace nmt::kernels::cpu

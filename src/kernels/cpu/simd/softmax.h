#pragma once

#include "kernels/cpu/thread_team.h"
#include "kernels/operations.h"

namespace nmt::kernels::cpu {

// A tile of logits has a row per word and a column per token, so each vector lane follows one token and nothing
// is reduced across lanes. These are its statistics, one per token.
struct TileStatistics {
  float* maximum;
  float* exponential_sum;  // The sum is of exp(logit - maximum).
  float* logit_sum;        // Each logit counts with its word's smoothing weight.
};

// Adds each word's bias to `logits`, then writes exp(logit - maximum) to `exponentials`, which is fp32 or bf16.
void exponentiate_tile(Matrix logits, const float* bias, const float* smoothing_weights,
                       const TileStatistics& statistics, Matrix exponentials);

// Joins the statistics of all tiles, given as [tiles, tokens]. Writes each token's log of the sum of exp(logit), and
// turns `maxima` into the factors that make each tile's exponentials probabilities.
void normalise_tiles(Matrix maxima, Matrix exponential_sums, float* log_sums);

// gradient = exponentials * factor - smoothing * weight, with a weight per word and the other two per token.
// Adds each row's sum to `row_sums`.
void tile_gradient(Matrix exponentials, const float* factors, const float* smoothing, const float* smoothing_weights,
                   Matrix gradient, float* row_sums);

// Raises each of `largest` to the largest magnitude in its row of that gradient. The exponentials are bf16.
void measure_tile_gradient(Matrix exponentials, const float* factors, const float* smoothing,
                           const float* smoothing_weights, float* largest);

void ensemble_log_softmax_rows(Matrix logits, const float* bias, Matrix total, Write write);
void top_k_rows(const TopK& search, Range rows);

}  // namespace nmt::kernels::cpu

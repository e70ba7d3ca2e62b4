#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/matrix.h"

namespace nmt::kernels::cpu {

// One entry of the sparse gradient of the logits.
struct SparseEntry {
  std::int32_t word;
  std::int32_t token;
  float value;
};

// A tile of probabilities, as exponentials [words, tokens] in fp32 or bf16 times a factor for each token.
struct ProbabilityTile {
  Matrix exponentials;
  const float* factors = nullptr;
  const std::uint32_t* streams = nullptr;  // See sparse_stream.
  int first_word = 0;
  int first_token = 0;
};

// Appends the entries that sparse_gradient.h keeps, word by word.
void select_entries(const ProbabilityTile& tile, std::vector<SparseEntry>& entries);

struct WeightedRow {
  const float* row;
  float weight;
};

// Writes the sum of the weighted rows, which have `size` values each.
void sum_weighted_rows(std::span<const WeightedRow> terms, float* output, int size, Write write);

}  // namespace nmt::kernels::cpu

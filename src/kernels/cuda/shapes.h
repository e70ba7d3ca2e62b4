#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "kernels/matrix.h"
#include "kernels/sequence_layout.h"

// How the GPU lays its data out. It names no CUDA type, so a run can be planned without the module.
namespace nmt::kernels::cuda {

// Tensor cores need 16-byte rows for their full speed, which is 8 bf16 values.
constexpr int kBf16Multiple = 8;
constexpr int kBf16Bytes = 2;

constexpr int padded(int size) { return round_up(size, kBf16Multiple); }

constexpr std::size_t cublas_workspace_bytes(int architecture) {
  return std::size_t{architecture >= 90 ? 32U : 4U} << 20U;
}

// Rows start on 16 bytes, for vector accesses and for tensor cores.
inline Matrix aligned_shape(int rows, int cols) { return {nullptr, rows, cols, round_up(cols, 4), sizeof(float)}; }

inline int logit_rows_per_chunk(std::size_t budget, int words) {
  constexpr std::size_t kBlock = 64;
  return static_cast<int>(std::clamp<std::size_t>(budget / (kBlock * words * sizeof(float)), 1, 1024) * kBlock);
}

// The borders of the spans that cover `steps`: 0, 4, 8, ... 24, 30, 36, 44, 54, ... They grow, so that long sentences
// need few graphs and are padded by at most a quarter.
inline std::vector<int> span_borders(int steps) {
  std::vector<int> borders{0};
  while (borders.back() < steps) borders.push_back(borders.back() + std::max(4, borders.back() / 8 * 2));
  return borders;
}

inline SequenceLayout padded_layout(const std::vector<int>& lengths, bool for_graphs) {
  const auto sentences = static_cast<int>(lengths.size());
  const int longest = lengths.empty() ? 0 : std::ranges::max(lengths);
  if (!for_graphs) return SequenceLayout::padded(lengths, round_up(sentences, 8), longest);
  // A search takes one step at a time.
  return SequenceLayout::padded(lengths, round_up(sentences, 64), longest == 1 ? 1 : span_borders(longest).back());
}

}  // namespace nmt::kernels::cuda

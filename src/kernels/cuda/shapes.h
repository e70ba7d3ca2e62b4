#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "kernels/backend.h"

// These rules lay out the GPU's data. They name no CUDA type, so a run can be planned without the module.
namespace nmt::kernels::cuda {

constexpr int kBf16Bytes = 2;

// cuBLAS takes its fast bf16 kernels only if a GEMM's sizes and pitches are all multiples of this. It is not enough to
// pad the pitch: on an H100, a size of 500 in place of 504 takes twice the time.
constexpr int kBf16Multiple = 8;

// Returns the size that a bf16 GEMM gives to a matrix's side. Long rows become whole 128-byte lines, which is faster
// still.
constexpr int padded(int size) { return round_up(size, size > 448 ? 64 : kBf16Multiple); }

// Transfers go through device buffers of this size, one in each direction.
constexpr std::size_t kTransferBytes = std::size_t{4} << 20U;

constexpr std::size_t cublas_workspace_bytes(int architecture) {
  return std::size_t{architecture >= 90 ? 32U : 4U} << 20U;
}

// Rows start on 16 bytes, for vector accesses and for tensor cores.
inline Matrix aligned_shape(int rows, int cols, bool bf16) {
  const int pitch = bf16 ? padded(cols) : round_up(cols, 4);
  return {nullptr, rows, cols, pitch, sizeof(float), pitch - cols};
}

// Whether a bf16 GEMM can take the matrix at its padded width where it lies.
inline bool has_gemm_padding(Matrix matrix) { return matrix.cols + matrix.spare_cols >= padded(matrix.cols); }

// Loops count as recorded without graphs too: events around a step's small kernels would cost more than they tell.
constexpr BackendTraits cuda_traits(bool bf16) {
  return {.pads_sequences = true,
          .records_sequences = true,
          .reads_bf16_copies = bf16,
          .loads_lazily = true,
          .weight_bytes = bf16 ? kBf16Bytes : 4};
}

inline int logit_rows_per_chunk(std::size_t budget, int words) {
  constexpr std::size_t kBlock = 64;
  return static_cast<int>(std::clamp<std::size_t>(budget / (kBlock * words * sizeof(float)), 1, 1024) * kBlock);
}

// A graph fits one width, so widths are rounded up to keep the graphs few.
inline SequenceLayout padded_layout(const std::vector<int>& lengths, bool for_graphs) {
  const int longest = lengths.empty() ? 0 : std::ranges::max(lengths);
  return SequenceLayout::padded(lengths, round_up(static_cast<int>(lengths.size()), for_graphs ? 64 : 8), longest);
}

}  // namespace nmt::kernels::cuda

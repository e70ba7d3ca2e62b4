#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "kernels/backend.h"
#include "kernels/gpu/shapes.h"

// These rules lay out the GPU's data. They name no CUDA type, so a run can be planned without the module.
namespace nmt::kernels::cuda {

using gpu::kGemmMultiple;
using gpu::kTransferBytes;
using gpu::padded;

constexpr int kBf16Bytes = 2;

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
  return {.has_own_memory = true,
          .pads_sequences = true,
          .records_sequences = true,
          .reads_bf16_copies = bf16,
          .loads_lazily = true,
          .weight_bytes = bf16 ? kBf16Bytes : 4};
}

// A graph fits one width, so widths are rounded up to keep the graphs few.
inline SequenceLayout padded_layout(const std::vector<int>& lengths, bool for_graphs) {
  const int longest = lengths.empty() ? 0 : std::ranges::max(lengths);
  return SequenceLayout::padded(lengths, round_up(static_cast<int>(lengths.size()), for_graphs ? 64 : 8), longest);
}

}  // namespace nmt::kernels::cuda

#pragma once

#include "kernels/matrix.h"

// The built-in GEMM of packed operands. Unlike oneDNN's it prefetches the next part of the right operand, writes to an
// output of any pitch, and needs no generated code for each shape.
namespace nmt::kernels::cpu {

// Returns how many columns of the right operand the micro-kernel covers.
[[nodiscard]] int strip_columns();

// Whether the processor has a dot-product instruction for pairs of bf16 values.
[[nodiscard]] bool has_bf16_dot();

// A strip's piece of this many lanes stays in the nearest caches while the rows pass it. A shorter one costs more
// visits to the output.
constexpr int kPieceDepth = 256;

// Depths count 32-bit lanes.
struct PackedGemm {
  const float* left = nullptr;   // [output's rows][depth]
  const float* right = nullptr;  // [strip][strip_depth][strip_columns()]
  int depth = 0;
  int strip_depth = 0;
  int block_rows = 0;     // This many rows pass each strip before the next.
  bool bf16_dot = false;  // Each lane holds two bf16 values.
  Matrix output;
  Write write = Write::overwrite;
};

void packed_gemm(const PackedGemm& problem);

}  // namespace nmt::kernels::cpu

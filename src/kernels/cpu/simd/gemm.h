#pragma once

#include "kernels/matrix.h"

// A problem of packed operands. Unlike oneDNN's it fetches the next part of the right operand ahead, writes to an
// output of any pitch, and needs no generated code for each shape.
namespace nmt::kernels::cpu {

// The columns of the right operand that one pass of the registers covers.
[[nodiscard]] int strip_columns();

// Whether the processor multiplies bf16_dot of bf16 values.
[[nodiscard]] bool has_bf16_dot();

// Depths count 32-bit words.
struct PackedGemm {
  const float* left = nullptr;   // [output's rows][depth]
  const float* right = nullptr;  // [strip][strip_depth][strip_columns()]
  int depth = 0;
  int strip_depth = 0;
  bool bf16_dot = false;  // each word holds two bf16 values
  Matrix output;
  Write write = Write::overwrite;
};

void packed_gemm(const PackedGemm& problem);

}  // namespace nmt::kernels::cpu

#pragma once

#include <cstdint>

#include "kernels/matrix.h"

// The built-in GEMM of packed int8 operands. TileFormat describes their layout.
namespace nmt::kernels::cpu {

// x86 multiplies unsigned bytes by signed ones, so there the left operand is stored with an offset.
#ifdef __x86_64__
constexpr bool kLeftIsUnsigned = true;
#else
constexpr bool kLeftIsUnsigned = false;
#endif

// These turn integer sums into results: (sum + correction) * column's step * row's step.
struct Int8Scales {
  const float* row_steps = nullptr;
  const std::int32_t* corrections = nullptr;  // Each cancels the left operand's offset in one column.
  const float* column_steps = nullptr;
};

// Depths count 32-bit lanes.
struct Int8Gemm {
  const std::uint32_t* left = nullptr;   // [output's rows][depth], then the rows' steps
  const std::uint32_t* right = nullptr;  // [strip][strip_depth + 2][strip_columns()], ending in corrections and steps
  int depth = 0;
  int strip_depth = 0;
  int block_rows = 0;            // This many rows pass each strip before the next.
  bool dot_instruction = false;  // The processor has VNNI, or ARM's dot product.
  Matrix output;
  Write write = Write::overwrite;
};

void int8_gemm(const Int8Gemm& problem);

// Finishes the int32 sums of another library.
void scale_sums(Matrix sums, const Int8Scales& scales, Matrix output, Write write);

// As run_fma_loop, with the instructions of `int8_gemm`.
double run_int8_loop(bool dot_instruction);

}  // namespace nmt::kernels::cpu

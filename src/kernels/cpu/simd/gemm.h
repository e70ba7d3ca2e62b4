#pragma once

#include "kernels/matrix.h"

// An fp32 product for processors where oneDNN cannot read a packed operand, and so copies both in every call.
namespace nmt::kernels::cpu {

// The columns of the right operand that one pass of the registers covers.
[[nodiscard]] int strip_columns();

// `left` is dense, and `right` is [strip][strip_depth][strip_columns()]. The output may have any pitch.
void multiply_strips(const float* left, const float* right, int depth, int strip_depth, Matrix output, Write write);

}  // namespace nmt::kernels::cpu

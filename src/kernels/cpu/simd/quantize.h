#pragma once

#include <cstdint>

#include "kernels/matrix.h"
#include "kernels/quantization.h"

// These round fp32 operands to 8 bits as quantization.h defines. A 32-bit lane holds four neighbours in depth.
namespace nmt::kernels::cpu {

// Both write the largest magnitude of each line.
void largest_of_rows(Matrix source, float* largest);
void largest_of_columns(Matrix source, float* largest);

// Says how to round the lines of a source, which may be a stretch of longer lines.
struct Lines {
  Rounding rounding;
  const float* largest = nullptr;
  int first_index = 0;  // The source begins at this depth.
  int offset = 0;       // This is added to every integer.
};

// Each row is a line, and becomes a row of lanes.
void quantize_rows(Matrix source, const Lines& lines, Matrix lanes);
// Each column is a line, and every four rows become one row of lanes.
void quantize_columns(Matrix source, const Lines& lines, Matrix lanes);

// Writes `factor` times the sum of the signed bytes in each column of lanes.
void sum_byte_columns(Matrix lanes, int factor, std::int32_t* sums);

// Expands a matrix of int8 rows to fp32.
void dequantize(Matrix source, Matrix output, Write write);

}  // namespace nmt::kernels::cpu

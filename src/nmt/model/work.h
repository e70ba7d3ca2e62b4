#pragma once

#include "kernels/backend.h"
#include "profiler/tree.h"

// These functions count the work of the model's kernels for the profiler. The counts are of real tokens, never of
// padding, and every kernel is taken to read each operand and write each result once. So they are the same on every
// device, but for the size of a weight's values.
namespace nmt {

using profiler::Work;

// Counts `kernels` kernels that together read or write so many fp32 values.
[[nodiscard]] constexpr Work traffic(double values, double kernels = 1) {
  return {.bytes = values * sizeof(float), .steps = kernels};
}

// Counts `calls` GEMMs with a weight, which together have `rows` rows. Each call reads the whole weight.
[[nodiscard]] inline Work gemm_work(const kernels::Backend& backend, kernels::Matrix weight, double rows,
                                    int calls = 1) {
  const auto size = static_cast<double>(weight.size());
  const double weight_bytes = size * calls * backend.traits().weight_bytes;
  return traffic(rows * (weight.rows + weight.cols), calls) +
         Work{.operations = 2 * rows * size, .bytes = weight_bytes, .weight_bytes = weight_bytes};
}

// Counts the GEMM that gives a weight's gradient from `rows` rows.
[[nodiscard]] inline Work weight_gradient_work(kernels::Matrix weight, double rows) {
  const auto size = static_cast<double>(weight.size());
  return traffic(rows * (weight.rows + weight.cols) + size) + Work{.operations = 2 * rows * size};
}

// Counts a recurrent cell's kernel over all time steps, in either pass. It rewrites the gates, and touches four states.
[[nodiscard]] constexpr Work cell_work(kernels::Matrix recurrent_weight, double tokens, int steps) {
  return traffic(tokens * (2 * recurrent_weight.rows + 4 * recurrent_weight.cols), steps);
}

}  // namespace nmt

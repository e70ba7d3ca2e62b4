#pragma once

#include <vector>

#include "kernels/cuda/device/launchers.h"
#include "kernels/cuda/gpu.h"

// A weight that a bf16 GEMM has read owns one bf16 copy. It is in the weight's own orientation, extended with zeros
// both ways, and cuBLAS transposes it as needed. A graph cannot refresh a copy on demand, so copies are always current:
// the update writes them along with the weights, and any other change is converted at once.
namespace nmt::kernels::cuda {

// Both make the copy on first use. A pair's copies lie side by side, and each also serves its weight alone.
[[nodiscard]] Matrix bf16_copy(Gpu& gpu, const Weight& weight);
[[nodiscard]] Matrix bf16_copy(Gpu& gpu, WeightPair weights);

// Splits the update of a parameter into ranges of columns, each with the copy that it must write. The result is empty
// unless the copies cover every column exactly once.
[[nodiscard]] std::vector<UpdateEntry> updates_with_copies(const ParameterUpdate& parameter);

}  // namespace nmt::kernels::cuda

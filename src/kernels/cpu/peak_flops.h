#pragma once

#include "kernels/cpu/workers.h"

namespace nmt::kernels::cpu {

// Measures FLOP/s with all threads multiplying in registers.
[[nodiscard]] double measure_peak_flops(Workers& workers);

}  // namespace nmt::kernels::cpu

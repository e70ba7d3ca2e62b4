#pragma once

#include "kernels/backend.h"

// These are the two roofs of a roofline that Backend::measure_peak does not give. Each takes under a second.
namespace nmt::kernels {

// Measures the bytes read and written in a second, while a kernel streams through about that much memory. It takes the
// memory for a moment. A size that fits a cache gets that cache's bandwidth, as a model of that size would.
[[nodiscard]] double measure_bandwidth(Backend& backend, double working_set_bytes);

// Measures the least time of a kernel that depends on the one before, which is that of a barrier or a launch.
[[nodiscard]] double measure_step_seconds(Backend& backend);

}  // namespace nmt::kernels

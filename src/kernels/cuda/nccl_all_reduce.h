#pragma once

#include <memory>

#include "kernels/all_reduce.h"
#include "kernels/cuda/gpu.h"

namespace nmt::kernels::cuda {

// Sums by NCCL, on a stream of their own. Throws if the module was built without it.
[[nodiscard]] std::unique_ptr<AllReduce> open_nccl(Gpu& gpu, const RankPlan& plan);

}  // namespace nmt::kernels::cuda

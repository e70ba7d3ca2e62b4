#pragma once

#include <memory>

#include "kernels/all_reduce.h"
#include "kernels/cuda/gpu.h"

namespace nmt::kernels::cuda {

// Opens NCCL's all-reduce, which runs on a stream of its own. Throws if the module was built without NCCL.
[[nodiscard]] std::unique_ptr<AllReduce> open_nccl(Gpu& gpu, const RankPlan& plan);

}  // namespace nmt::kernels::cuda

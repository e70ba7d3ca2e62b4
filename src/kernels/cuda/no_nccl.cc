#include "kernels/cuda/nccl_all_reduce.h"

namespace nmt::kernels::cuda {

std::unique_ptr<AllReduce> open_nccl(Gpu& /*gpu*/, const RankPlan& /*plan*/) {
  throw std::runtime_error(
      "several GPUs need NCCL, which the CUDA module was built without. Set NCCL_ROOT and run 'make gpu'");
}

}  // namespace nmt::kernels::cuda

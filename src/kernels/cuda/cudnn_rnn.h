#pragma once

#include <functional>
#include <memory>

#include "kernels/backend.h"
#include "kernels/cuda/gpu.h"

namespace nmt::kernels::cuda {

using RnnFactory = std::function<std::unique_ptr<RnnPass>(const RnnPassPlan&)>;

// Starts cuDNN, and returns a maker of one-layer, one-way RNNs. The model stacks them and mirrors their input, so the
// dropout masks between layers are its own. The build links either cudnn_rnn.cc or no_cudnn.cc.
[[nodiscard]] RnnFactory open_cudnn(Gpu& gpu, Precision precision);
[[nodiscard]] std::string cudnn_version();

}  // namespace nmt::kernels::cuda

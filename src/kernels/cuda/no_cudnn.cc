#include "kernels/cuda/cudnn_rnn.h"

namespace nmt::kernels::cuda {

std::string cudnn_version() { return "none"; }

RnnFactory open_cudnn(Gpu& /*gpu*/, Precision /*precision*/) {
  throw std::runtime_error("-cudnn RNN: the CUDA module was built without cuDNN. Install cuDNN 9 and run 'make gpu'");
}

}  // namespace nmt::kernels::cuda

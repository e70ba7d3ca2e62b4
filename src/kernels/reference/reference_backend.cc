#include "kernels/reference/reference_backend.h"

#include "kernels/cpu/processor.h"
#include "kernels/cpu/simd/int8_gemm.h"
#include "kernels/cpu/simd/peak.h"
#include "kernels/peak_trials.h"
#include "kernels/reference/attention.h"
#include "kernels/reference/basic_kernels.h"
#include "kernels/reference/generator.h"
#include "kernels/reference/gru.h"
#include "kernels/reference/lstm.h"
#include "kernels/reference/update.h"

namespace nmt::kernels {

template <typename T>
DeviceFacts ReferenceBackend<T>::facts() const {
  const std::string version = std::to_string(EIGEN_WORLD_VERSION) + '.' + std::to_string(EIGEN_MAJOR_VERSION) + '.' +
                              std::to_string(EIGEN_MINOR_VERSION);
  return {.precision = int8_                        ? "int8"
                       : sizeof(T) == sizeof(float) ? "fp32"
                                                    : "fp64",
          .libraries = {{"Eigen", version}}};
}

template <typename T>
double ReferenceBackend<T>::measure_peak() {
  if (int8_) return best_rate_of_trials([dot = cpu::has_int8_dot()] { return cpu::run_int8_loop(dot); });
  return best_rate_of_trials([] { return cpu::run_fma_loop(false); }) * sizeof(float) / sizeof(T);
}

template class ReferenceBackend<float>;
template class ReferenceBackend<double>;

}  // namespace nmt::kernels

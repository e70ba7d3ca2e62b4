#pragma once

#include "kernels/gpu/arithmetic.h"
#include "kernels/random.h"
#include "kernels/update_step.h"

// These turn the interface's doubles into the constants that arithmetic.h takes.
namespace nmt::kernels::gpu {

inline MaskRule mask_rule(const Dropout& dropout) {
  return {dropout.id, dropout_threshold(dropout.rate), static_cast<float>(1 / (1 - dropout.rate))};
}

NMT_HOST_DEVICE inline MomentRule moment_rule(UpdateMethod method, double beta1, double beta2, double correction) {
  const bool is_adam = method == UpdateMethod::adam;
  const double mean = is_adam ? beta1 : kAdadeltaRho;
  const double variance = is_adam ? beta2 : kAdadeltaRho;
  const double epsilon = is_adam ? kAdamEpsilon : method == UpdateMethod::adagrad ? kAdagradEpsilon : kAdadeltaEpsilon;
  return {{static_cast<float>(mean), static_cast<float>(1 - mean)},
          {static_cast<float>(variance), static_cast<float>(1 - variance)},
          static_cast<float>(correction),
          static_cast<float>(epsilon)};
}

}  // namespace nmt::kernels::gpu

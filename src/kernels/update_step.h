#pragma once

#include <cmath>

#include "kernels/operations.h"
#include "kernels/portable.h"

namespace nmt::kernels {

// The scalars of one update. With g = gradient * gradient_scale, SGD subtracts step_size * g, and Adam subtracts
// step_size * mean / (sqrt(variance) * variance_correction + epsilon).
struct UpdateStep {
  bool skip = true;
  double gradient_scale = 0;
  double step_size = 0;
  double variance_correction = 0;
  double beta1 = 0;
  double beta2 = 0;
  double decay_factor = 1;

  // A parameter's values are multiplied by this before the change is subtracted.
  [[nodiscard]] NMT_HOST_DEVICE double shrinkage(const ParameterUpdate& parameter) const {
    return parameter.decays ? decay_factor : 1;
  }
};

// Decides an update from the sum of the squared raw gradients, and counts it.
NMT_HOST_DEVICE inline UpdateStep plan_update(double squared_norm, const UpdateRule& rule, UpdateCounters& counters) {
  const double norm = std::sqrt(squared_norm) * rule.gradient_scale;
  counters.gradient_norm = norm;
  if (!std::isfinite(norm)) {
    ++counters.skipped;
    ++counters.skipped_in_a_row;
    return {};
  }
  ++counters.applied;
  counters.skipped_in_a_row = 0;

  const double clip = rule.max_norm > 0 && norm > rule.max_norm ? rule.max_norm / norm : 1;
  UpdateStep step{false, rule.gradient_scale * clip, rule.learning_rate, 1};
  if (rule.method == UpdateMethod::adam) {
    const auto count = static_cast<double>(counters.applied);
    step.beta1 = rule.adam.beta1;
    step.beta2 = rule.adam.beta2;
    step.step_size /= 1 - std::pow(step.beta1, count);
    step.variance_correction = 1 / std::sqrt(1 - std::pow(step.beta2, count));
    step.decay_factor = 1 - rule.learning_rate * rule.adam.weight_decay;
  }
  return step;
}

}  // namespace nmt::kernels

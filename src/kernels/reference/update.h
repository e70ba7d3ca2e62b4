#pragma once

#include "kernels/reference/eigen_views.h"
#include "kernels/reference/reference_backend.h"
#include "kernels/update_step.h"

namespace nmt::kernels {
namespace reference {

template <typename T>
void sgd(const ParameterUpdate& parameter, const UpdateStep& step) {
  for (int r = 0; r < parameter.gradient.rows; ++r) {
    const int row = parameter.value_rows.present() ? parameter.value_rows.data[r] : r;
    view<T>(parameter.value).row(row) -=
        static_cast<T>(step.step_size * step.gradient_scale) * view<T>(parameter.gradient).row(r);
  }
}

template <typename T>
void adam(const ParameterUpdate& parameter, const UpdateStep& step) {
  Array<T> gradient = Array<T>::Zero(parameter.value.rows, parameter.value.cols);
  for (int r = 0; r < parameter.value.rows; ++r) {
    const int row = parameter.gradient_rows.present() ? parameter.gradient_rows.data[r] : r;
    if (row != kNoIndex) gradient.row(r) = static_cast<T>(step.gradient_scale) * view<T>(parameter.gradient).row(row);
  }
  View<T> mean = view<T>(parameter.mean);
  View<T> variance = view<T>(parameter.variance);
  mean = static_cast<T>(kAdamBeta1) * mean + static_cast<T>(1 - kAdamBeta1) * gradient;
  variance = static_cast<T>(kAdamBeta2) * variance + static_cast<T>(1 - kAdamBeta2) * gradient.square();
  view<T>(parameter.value) -=
      static_cast<T>(step.step_size) * mean /
      (variance.sqrt() * static_cast<T>(step.variance_correction) + static_cast<T>(kAdamEpsilon));
}

}  // namespace reference

template <typename T>
void ReferenceBackend<T>::update(const std::vector<ParameterUpdate>& parameters, const UpdateRule& rule) {
  double squared_norm = 0;
  for (const ParameterUpdate& parameter : parameters) {
    squared_norm += reference::view<T>(parameter.gradient).square().template cast<double>().sum();
  }
  const UpdateStep step = plan_update(squared_norm, rule, this->counters());
  if (step.skip) return;
  for (const ParameterUpdate& parameter : parameters) {
    if (rule.method == UpdateMethod::adam) {
      reference::adam<T>(parameter, step);
    } else {
      reference::sgd<T>(parameter, step);
    }
  }
}

}  // namespace nmt::kernels

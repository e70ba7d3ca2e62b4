#pragma once

#include <array>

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
Array<T> dense_gradient(const ParameterUpdate& parameter, const UpdateStep& step) {
  Array<T> gradient = Array<T>::Zero(parameter.value.rows, parameter.value.cols);
  for (int r = 0; r < parameter.value.rows; ++r) {
    const int row = parameter.gradient_rows.present() ? parameter.gradient_rows.data[r] : r;
    if (row != kNoIndex) gradient.row(r) = static_cast<T>(step.gradient_scale) * view<T>(parameter.gradient).row(row);
  }
  return gradient;
}

template <typename T>
void adagrad(const ParameterUpdate& parameter, const UpdateStep& step) {
  const Array<T> gradient = dense_gradient<T>(parameter, step);
  View<T> squares = view<T>(parameter.variance);
  squares += gradient.square();
  view<T>(parameter.value) -=
      static_cast<T>(step.step_size) * gradient / (squares.sqrt() + static_cast<T>(kAdagradEpsilon));
}

template <typename T>
void adadelta(const ParameterUpdate& parameter, const UpdateStep& step) {
  const Array<T> gradient = dense_gradient<T>(parameter, step);
  const auto keep = static_cast<T>(kAdadeltaRho);
  const auto take = static_cast<T>(1 - kAdadeltaRho);
  const auto epsilon = static_cast<T>(kAdadeltaEpsilon);
  View<T> changes = view<T>(parameter.mean);
  View<T> squares = view<T>(parameter.variance);
  squares = keep * squares + take * gradient.square();
  const Array<T> change = ((changes + epsilon) / (squares + epsilon)).sqrt() * gradient;
  changes = keep * changes + take * change.square();
  view<T>(parameter.value) -= static_cast<T>(step.step_size) * change;
}

template <typename T>
void adam(const ParameterUpdate& parameter, const UpdateStep& step) {
  const Array<T> gradient = dense_gradient<T>(parameter, step);
  View<T> mean = view<T>(parameter.mean);
  View<T> variance = view<T>(parameter.variance);
  mean = static_cast<T>(step.beta1) * mean + static_cast<T>(1 - step.beta1) * gradient;
  variance = static_cast<T>(step.beta2) * variance + static_cast<T>(1 - step.beta2) * gradient.square();
  view<T>(parameter.value) *= static_cast<T>(step.shrinkage(parameter));
  view<T>(parameter.value) -=
      static_cast<T>(step.step_size) * mean /
      (variance.sqrt() * static_cast<T>(step.variance_correction) + static_cast<T>(kAdamEpsilon));
}

inline ParameterUpdate one_row(const ParameterUpdate& parameter, int row) {
  const auto of = [&](Matrix matrix) { return matrix.present() ? matrix.row_range(row, 1) : matrix; };
  return {.value = of(parameter.value),
          .gradient = parameter.gradient.row_range(parameter.gradient_rows.data[row], 1),
          .mean = of(parameter.mean),
          .variance = of(parameter.variance),
          .decays = parameter.decays};
}

}  // namespace reference

template <typename T>
double ReferenceBackend<T>::squared_norm(const std::vector<ParameterUpdate>& parameters) {
  double sum = 0;
  for (const ParameterUpdate& parameter : parameters)
    sum += reference::view<T>(parameter.gradient).square().template cast<double>().sum();
  return sum;
}

template <typename T>
void ReferenceBackend<T>::update(const std::vector<ParameterUpdate>& parameters, const UpdateRule& rule) {
  const UpdateStep step =
      plan_update(rule.knows_norm ? rule.squared_norm : squared_norm(parameters), rule, this->counters());
  if (step.skip) return;
  constexpr std::array kMethods{reference::sgd<T>, reference::adam<T>, reference::adagrad<T>, reference::adadelta<T>};
  const auto apply = kMethods.at(static_cast<std::size_t>(rule.method));
  for (const ParameterUpdate& parameter : parameters) {
    if (parameter.weight != nullptr) parameter.weight->values_changed();
    if (!parameter.lazy || rule.method == UpdateMethod::sgd) {
      apply(parameter, step);
      continue;
    }
    for (int r = 0; r < parameter.value.rows; ++r) {
      if (parameter.gradient_rows.data[r] != kNoIndex) apply(reference::one_row(parameter, r), step);
    }
  }
}

}  // namespace nmt::kernels

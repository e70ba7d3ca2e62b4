#include "kernels/opencl/updater.h"

#include <cmath>

#include "kernels/gpu/constants.h"

namespace nmt::kernels::opencl {

Matrix Updater::sum_squares(const std::vector<ParameterUpdate>& parameters) {
  const auto groups_of = [&](Matrix matrix) {
    return divide_up(static_cast<int>(queue_.groups_for(matrix.size())), kSquaresPerItem);
  };
  // A row-sparse gradient changes its size, so the room is that for the values.
  int most = 1;
  for (const ParameterUpdate& parameter : parameters) most += groups_of(parameter.value);
  const Matrix squares = squares_.matrix(1, most);
  int used = 0;
  for (const ParameterUpdate& parameter : parameters) {
    const int groups = groups_of(parameter.gradient);
    queue_.launch("sum_squares", groups, parameter.gradient, squares.columns(used, groups));
    used += groups;
  }
  return squares.columns(0, used);
}

void Updater::update(const std::vector<ParameterUpdate>& parameters, const UpdateRule& rule) {
  const bool is_adam = rule.method == UpdateMethod::adam;
  queue_.launch("plan_step", 1, rule.knows_norm ? Matrix{} : sum_squares(parameters),
                rule.knows_norm ? rule.squared_norm : 0.0, rule.gradient_scale, rule.max_norm, rule.learning_rate,
                is_adam, std::log(rule.adam.beta1), std::log(rule.adam.beta2), state_.address());
  const gpu::MomentRule moments = gpu::moment_rule(rule.method, rule.adam.beta1, rule.adam.beta2, /*correction=*/1);
  for (const ParameterUpdate& parameter : parameters) {
    if (rule.method == UpdateMethod::sgd) {
      queue_.launch("apply_sgd", queue_.groups_for(parameter.gradient.size()), state_.address(), parameter.value,
                    parameter.gradient, parameter.value_rows);
    } else {
      const double shrinkage = is_adam && parameter.decays ? 1 - rule.learning_rate * rule.adam.weight_decay : 1;
      queue_.launch("apply_adaptive", queue_.groups_for(parameter.value.size()), state_.address(), is_adam, moments,
                    shrinkage, parameter.lazy, parameter.value, parameter.gradient, parameter.gradient_rows,
                    rule.method == UpdateMethod::adagrad ? Matrix{} : parameter.mean, parameter.variance);
    }
    if (parameter.weight != nullptr) parameter.weight->values_changed();
  }
}

UpdateCounters Updater::counters() {
  const DeviceUpdate state = state_.get();
  return {state.applied, state.skipped, state.skipped_in_a_row, state.gradient_norm};
}

void Updater::set_counters(const UpdateCounters& counters) {
  state_.set(
      {counters.applied, counters.skipped, counters.skipped_in_a_row, static_cast<float>(counters.gradient_norm)});
}

}  // namespace nmt::kernels::opencl

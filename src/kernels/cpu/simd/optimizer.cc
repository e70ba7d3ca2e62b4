#include "kernels/cpu/simd/optimizer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/optimizer.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nmt::kernels::cpu::HWY_NAMESPACE {

double sum_of_squares(Matrix values) {
  double total = 0;
  const RowPrefetcher prefetch(values);
  for (int r = 0; r < values.rows; ++r) {
    const float* row = values.row(r);
    total += sum_of(values.cols, [&](auto d, int i) HWY_ATTR {
      prefetch(row + i);
      return load(d, row + i) * load(d, row + i);
    });
  }
  return total;
}

void sgd_rows(const ParameterUpdate& parameter, const UpdateStep& step, Range gradient_rows) {
  const auto rate = static_cast<float>(step.step_size * step.gradient_scale);
  const RowPrefetcher prefetch(parameter.value);
  for (int r = gradient_rows.first; r < gradient_rows.end(); ++r) {
    const float* gradient = parameter.gradient.row(r);
    float* value = parameter.value.row(parameter.value_rows.present() ? parameter.value_rows.data[r] : r);
    for_each_vector(parameter.value.cols, [&](auto d, int i) HWY_ATTR {
      prefetch(gradient + i);
      prefetch.to_write(value + i);
      store(hn::NegMulAdd(hn::Set(d, rate), load(d, gradient + i), load(d, value + i)), d, value + i);
    });
  }
}

// Moves the moments at `means` and `variances`, and returns the change before the step size.
template <UpdateMethod kMethod, class D>
HWY_INLINE hn::Vec<D> adaptive_change(D d, hn::Vec<D> g, const UpdateStep& step, float* means, float* variances) {
  const auto all = [&](double x) HWY_ATTR { return hn::Set(d, static_cast<float>(x)); };
  const auto decay = [&](float* average, double keep, hn::Vec<D> term) HWY_ATTR {
    const auto result = hn::MulAdd(all(keep), load(d, average), all(1 - keep) * term);
    store(result, d, average);
    return result;
  };
  if constexpr (kMethod == UpdateMethod::adam) {
    return decay(means, step.beta1, g) /
           hn::MulAdd(hn::Sqrt(decay(variances, step.beta2, g * g)), all(step.variance_correction), all(kAdamEpsilon));
  } else if constexpr (kMethod == UpdateMethod::adagrad) {
    put(g * g, d, variances, Write::add);
    return g / (hn::Sqrt(load(d, variances)) + all(kAdagradEpsilon));
  } else {
    const auto epsilon = all(kAdadeltaEpsilon);
    const auto change = g * hn::Sqrt((load(d, means) + epsilon) / (decay(variances, kAdadeltaRho, g * g) + epsilon));
    decay(means, kAdadeltaRho, change * change);
    return change;
  }
}

// The stores cannot change a copy of the step, so its constants stay in registers.
template <UpdateMethod kMethod>
HWY_INLINE void adaptive_rows_by(const ParameterUpdate& parameter, const UpdateStep step, Range value_rows) {
  const RowPrefetcher prefetch(parameter.value);
  const bool streams = !parameter.lazy;  // A lazy update skips most of the rows ahead.
  const auto scale = static_cast<float>(step.gradient_scale);
  const auto step_size = static_cast<float>(step.step_size);
  const auto shrinkage = static_cast<float>(step.shrinkage(parameter));
  for (int r = value_rows.first; r < value_rows.end(); ++r) {
    const int row = parameter.gradient_rows.present() ? parameter.gradient_rows.data[r] : r;
    if ((kMethod == UpdateMethod::adagrad || parameter.lazy) && row == kNoIndex) continue;
    const float* gradient = row == kNoIndex ? nullptr : parameter.gradient.row(row);
    float* value = parameter.value.row(r);
    float* variances = parameter.variance.row(r);
    float* means = kMethod == UpdateMethod::adagrad ? variances : parameter.mean.row(r);
    for_each_vector(parameter.value.cols, [&](auto d, int i) HWY_ATTR {
      if (streams) {
        for (const float* stream : {value, variances, means}) prefetch.to_write(stream + i);
      }
      const auto g = gradient == nullptr ? hn::Zero(d) : hn::Set(d, scale) * load(d, gradient + i);
      const auto change = adaptive_change<kMethod>(d, g, step, means + i, variances + i);
      store(hn::NegMulAdd(hn::Set(d, step_size), change, hn::Set(d, shrinkage) * load(d, value + i)), d, value + i);
    });
  }
}

void adaptive_rows(UpdateMethod method, const ParameterUpdate& parameter, const UpdateStep& step, Range value_rows) {
  if (method == UpdateMethod::adam) return adaptive_rows_by<UpdateMethod::adam>(parameter, step, value_rows);
  if (method == UpdateMethod::adagrad) return adaptive_rows_by<UpdateMethod::adagrad>(parameter, step, value_rows);
  adaptive_rows_by<UpdateMethod::adadelta>(parameter, step, value_rows);
}

}  // namespace nmt::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nmt::kernels::cpu {

HWY_EXPORT(sum_of_squares);
double sum_of_squares(Matrix values) { return HWY_DYNAMIC_DISPATCH(sum_of_squares)(values); }

HWY_EXPORT(sgd_rows);
void sgd_rows(const ParameterUpdate& parameter, const UpdateStep& step, Range gradient_rows) {
  HWY_DYNAMIC_DISPATCH(sgd_rows)(parameter, step, gradient_rows);
}

HWY_EXPORT(adaptive_rows);
void adaptive_rows(UpdateMethod method, const ParameterUpdate& parameter, const UpdateStep& step, Range value_rows) {
  HWY_DYNAMIC_DISPATCH(adaptive_rows)(method, parameter, step, value_rows);
}

}  // namespace nmt::kernels::cpu
#endif

#include "kernels/cpu/simd/optimizer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/optimizer.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nmt::kernels::cpu::HWY_NAMESPACE {

double sum_of_squares(Matrix values) {
  double total = 0;
  for (int r = 0; r < values.rows; ++r) total += dot(values.row(r), values.row(r), values.cols);
  return total;
}

void sgd_rows(const ParameterUpdate& parameter, const UpdateStep& step, Range gradient_rows) {
  const auto rate = static_cast<float>(step.step_size * step.gradient_scale);
  const Lookahead prefetch(parameter.value);
  for (int r = gradient_rows.first; r < gradient_rows.end(); ++r) {
    const float* gradient = parameter.gradient.row(r);
    float* value = parameter.value.row(parameter.value_rows.present() ? parameter.value_rows.data[r] : r);
    for_each_vector(parameter.value.cols, [&](auto d, int i) HWY_ATTR {
      prefetch(gradient + i);
      prefetch(value + i);
      store(hn::NegMulAdd(hn::Set(d, rate), load(d, gradient + i), load(d, value + i)), d, value + i);
    });
  }
}

void adam_rows(const ParameterUpdate& parameter, const UpdateStep& step, Range value_rows) {
  const auto scale = static_cast<float>(step.gradient_scale);
  const auto step_size = static_cast<float>(step.step_size);
  const auto correction = static_cast<float>(step.variance_correction);
  for (int r = value_rows.first; r < value_rows.end(); ++r) {
    const int row = parameter.gradient_rows.present() ? parameter.gradient_rows.data[r] : r;
    const float* gradient = row == kNoIndex ? nullptr : parameter.gradient.row(row);
    float* value = parameter.value.row(r);
    float* means = parameter.mean.row(r);
    float* variances = parameter.variance.row(r);
    for_each_vector(parameter.value.cols, [&](auto d, int i) HWY_ATTR {
      const auto all = [&](double x) HWY_ATTR { return hn::Set(d, static_cast<float>(x)); };
      const auto g = gradient == nullptr ? hn::Zero(d) : all(scale) * load(d, gradient + i);
      const auto mean = hn::MulAdd(all(kAdamBeta1), load(d, means + i), all(1 - kAdamBeta1) * g);
      const auto variance = hn::MulAdd(all(kAdamBeta2), load(d, variances + i), all(1 - kAdamBeta2) * g * g);
      const auto denominator = hn::MulAdd(hn::Sqrt(variance), all(correction), all(kAdamEpsilon));
      store(mean, d, means + i);
      store(variance, d, variances + i);
      store(hn::NegMulAdd(all(step_size), mean / denominator, load(d, value + i)), d, value + i);
    });
  }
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

HWY_EXPORT(adam_rows);
void adam_rows(const ParameterUpdate& parameter, const UpdateStep& step, Range value_rows) {
  HWY_DYNAMIC_DISPATCH(adam_rows)(parameter, step, value_rows);
}

}  // namespace nmt::kernels::cpu
#endif

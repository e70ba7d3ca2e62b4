#include "support/backends.h"

#include <cmath>

#include "kernels/cpu/cpu_backend.h"

namespace nmt::test {

std::vector<BackendCase> backend_cases() {
  using kernels::Precision;
  const auto cpu = [](kernels::CpuSettings settings) {
    return [settings] { return kernels::make_cpu_backend(settings); };
  };
  return {
      {"reference", [] { return std::make_unique<kernels::ReferenceBackend<float>>(); }},
      {"reference_padded", [] { return std::make_unique<PaddedBackend<float>>(); }},
      {"cpu_fp32_1_thread", cpu({.threads = 1, .precision = Precision::fp32})},
      {"cpu_fp32_3_threads_small_budget", cpu({.threads = 3, .precision = Precision::fp32, .exponentials_budget = 1})},
      {"cpu_bf16_2_threads", cpu({.threads = 2, .precision = Precision::bf16}), true}};
}

testing::AssertionResult all_close(const std::vector<float>& actual, const std::vector<float>& expected,
                                   double tolerance) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " values, but expected " << expected.size();
  }
  double largest = 0;
  for (const float value : expected) largest = std::max<double>(largest, std::abs(value));
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (std::isfinite(largest) && std::abs(actual[i] - expected[i]) <= tolerance * largest) continue;
    return testing::AssertionFailure() << "value " << i << " is " << actual[i] << ", but expected " << expected[i]
                                       << " within " << tolerance * largest;
  }
  return testing::AssertionSuccess();
}

}  // namespace nmt::test

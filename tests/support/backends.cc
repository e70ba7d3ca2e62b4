#include "support/backends.h"

#include <cmath>
#include <cstdlib>

#include "kernels/cpu/cpu_backend.h"
#include "kernels/cpu/tile_kernel.h"

namespace nmt::test {

std::unique_ptr<kernels::Backend> open_device(kernels::Api api, kernels::ModuleSettings settings) {
  if (api == kernels::Api::opencl && !settings.device) {
    if (const int number = std::atoi(std::getenv("NMT_TEST_OPENCL")); number > 0) settings.device = number - 1;
  }
  return kernels::load_module(api).make_backend(settings);
}

std::vector<BackendCase> backend_cases() {
  using kernels::Precision;
  const auto cpu = [](const kernels::CpuSettings& settings) {
    return [settings] { return kernels::make_cpu_backend(settings); };
  };
  std::vector<BackendCase> cases{
      {"reference", [] { return std::make_unique<kernels::ReferenceBackend<float>>(); }},
      {"reference_padded", [] { return std::make_unique<PaddedBackend<float>>(); }},
      {"cpu_fp32_1_thread", cpu({.threads = 1, .precision = Precision::fp32})},
      {"cpu_fp32_3_threads_small_budget", cpu({.threads = 3, .precision = Precision::fp32, .exponentials_budget = 1})},
      {"cpu_fp32_onednn", cpu({.threads = 2, .precision = Precision::fp32, .gemm = kernels::GemmLibrary::onednn})},
      {"cpu_fp32_blas", cpu({.threads = 2, .precision = Precision::fp32, .gemm = kernels::GemmLibrary::blas})},
      {"cpu_fp32_eigen", cpu({.threads = 2, .precision = Precision::fp32, .gemm = kernels::GemmLibrary::eigen})},
      {"cpu_bf16_onednn", cpu({.threads = 1, .precision = Precision::bf16, .gemm = kernels::GemmLibrary::onednn}),
       Precision::bf16},
      {"cpu_bf16_2_threads", cpu({.threads = 2, .precision = Precision::bf16, .gemm = kernels::GemmLibrary::builtin}),
       Precision::bf16},
      {"reference_int8", [] { return std::make_unique<kernels::ReferenceBackend<float>>(Precision::int8); },
       Precision::int8},
      {"cpu_int8_3_threads", cpu({.threads = 3, .precision = Precision::int8, .gemm = kernels::GemmLibrary::builtin}),
       Precision::int8}};
  if (kernels::cpu::has_onednn_int8()) {
    cases.push_back({"cpu_int8_onednn",
                     cpu({.threads = 2, .precision = Precision::int8, .gemm = kernels::GemmLibrary::onednn}),
                     Precision::int8});
  }
  if (std::getenv("NMT_TEST_OPENCL") != nullptr) {
    cases.push_back({"opencl", [] { return open_device(kernels::Api::opencl); }});
    cases.push_back({"opencl_small_budget", [] { return open_device(kernels::Api::opencl, {.logits_budget = 1}); }});
  }
  const char* gpu = std::getenv("NMT_TEST_GPU");
  if (gpu == nullptr) return cases;

  static const bool has_bf16 = open_device(kernels::Api::cuda)->description().ends_with("bf16");
  const auto add = [&](const char* name, kernels::ModuleSettings settings) {
    if ((settings.cudnn && std::string_view(gpu) != "cudnn") || (settings.precision != Precision::fp32 && !has_bf16))
      return;
    cases.push_back({name, [settings] { return open_device(kernels::Api::cuda, settings); }, settings.precision});
  };
  add("cuda_fp32", {.precision = Precision::fp32});
  add("cuda_fp32_no_graphs_small_budget", {.precision = Precision::fp32, .graphs = false, .logits_budget = 1});
  add("cuda_tf32", {.precision = Precision::tf32});
  add("cuda_bf16", {.precision = Precision::bf16});
  add("cuda_fp32_cudnn", {.precision = Precision::fp32, .cudnn = true});
  add("cuda_bf16_cudnn_small_budget", {.precision = Precision::bf16, .cudnn = true, .logits_budget = 1});
  return cases;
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
  double error = 0;
  double norm = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    error += std::pow(double{actual[i]} - expected[i], 2);
    norm += std::pow(expected[i], 2);
  }
  if (std::sqrt(error) <= tolerance / 2 * std::sqrt(norm)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the relative L2 error is " << std::sqrt(error / norm)
                                     << ", but expected at most " << tolerance / 2;
}

}  // namespace nmt::test

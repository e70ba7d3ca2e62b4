#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <functional>
#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "kernels/gpu/loader.h"
#include "kernels/reference/reference_backend.h"

namespace nmt::test {

// The reference with a GPU's habits: rows with a pitch, and sequences padded to a few shapes.
template <typename T>
class PaddedBackend : public kernels::ReferenceBackend<T> {
 public:
  [[nodiscard]] kernels::BackendTraits traits() const override { return {.pads_sequences = true}; }

  [[nodiscard]] kernels::Matrix shape(int rows, int cols) const override {
    return {nullptr, rows, cols, kernels::round_up(cols + 1, 8), sizeof(T)};
  }

  [[nodiscard]] kernels::SequenceLayout lay_out(const std::vector<int>& lengths) const override {
    return kernels::SequenceLayout::padded(lengths, kernels::round_up(static_cast<int>(lengths.size()), 4),
                                           kernels::round_up(*std::max_element(lengths.begin(), lengths.end()), 3));
  }
};

struct BackendCase {
  std::string name;
  std::function<std::unique_ptr<kernels::Backend>()> make;
  kernels::Precision precision = kernels::Precision::fp32;

  // This tolerance is for results that pass through a GEMM whose operands are not already bf16 values.
  [[nodiscard]] double tolerance() const {
    if (precision == kernels::Precision::fp32) return kFp32Tolerance;
    if (precision == kernels::Precision::int8) return kInt8Tolerance;
    return precision == kernels::Precision::bf16 ? kBf16Tolerance : kBf16Tolerance / 8;  // tf32 keeps 3 more bits
  }

  // Tolerances are fractions of a result's largest magnitude. bf16 keeps 8 bits, so each rounding errs by up to 0.4%.
  static constexpr double kFp32Tolerance = 2e-5;
  static constexpr double kBf16Tolerance = 2e-2;
  // The narrow operand of int8 errs by up to 0.8% of the largest value in its line, or twice that if stochastic.
  static constexpr double kInt8Tolerance = 5e-2;
};

inline std::ostream& operator<<(std::ostream& stream, const BackendCase& backend) { return stream << backend.name; }

[[nodiscard]] std::unique_ptr<kernels::Backend> open_device(kernels::Api api, kernels::ModuleSettings settings = {});

// Every back end that the conformance suite holds to the reference in double. NMT_TEST_GPU adds the CUDA ones: 1, or
// "cudnn" for those with cuDNN too. NMT_TEST_OPENCL adds the OpenCL ones, on the device that it names as -gpuid would.
[[nodiscard]] std::vector<BackendCase> backend_cases();

// The GPU's tests take the demo's sizes, unless NMT_TEST_SMALL is set for a device that is too slow for them.
[[nodiscard]] inline bool at_full_size() { return std::getenv("NMT_TEST_SMALL") == nullptr; }

using OnEveryBackend = testing::TestWithParam<BackendCase>;

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define NMT_CONFORMANCE_SUITE(Suite)                                                            \
  using Suite = ::nmt::test::OnEveryBackend;                                                    \
  INSTANTIATE_TEST_SUITE_P(Conformance, Suite, testing::ValuesIn(::nmt::test::backend_cases()), \
                           testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)

// Each value is within `tolerance` times the largest expected magnitude. That alone would let small values be all
// wrong, so the relative L2 error must also be within half of `tolerance`. A NaN fails.
[[nodiscard]] testing::AssertionResult all_close(const std::vector<float>& actual, const std::vector<float>& expected,
                                                 double tolerance);

}  // namespace nmt::test

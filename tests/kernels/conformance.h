#pragma once

#include <bit>
#include <random>

#include "kernels/workspace.h"
#include "support/backends.h"

namespace nmt::test {

// Makes a kernel's arguments, the same on every back end, and remembers them for comparison.
class Arguments {
 public:
  explicit Arguments(kernels::Backend& backend) : workspace_(backend) {}

  // Values within [-scale, scale] that bf16 holds exactly, inside a border that shows writes out of bounds.
  kernels::Matrix random(int rows, int cols, float scale = 1) {
    const kernels::Matrix whole = workspace_.matrix(rows + 2, cols + 3);
    std::vector<float> values(whole.size());
    std::uniform_real_distribution<float> uniform(-scale, scale);
    for (float& value : values)
      value = std::bit_cast<float>(std::bit_cast<std::uint32_t>(uniform(engine_)) & 0xFFFF0000U);
    workspace_.backend().upload(values.data(), whole);
    matrices_.push_back(whole);
    return whole.row_range(1, rows).columns(1, cols);
  }

  kernels::Indices indices(const std::vector<std::int32_t>& values) {
    return indices_.emplace_back(workspace_.indices(static_cast<int>(values.size())).upload(values));
  }

  kernels::Indices random_indices(int count, int low, int high) {
    std::vector<std::int32_t> values(count);
    for (std::int32_t& value : values) value = std::uniform_int_distribution(low, high)(engine_);
    return indices(values);
  }

  // Another result to compare.
  void note(double value) { notes_.push_back(static_cast<float>(value)); }

  void expect_like(const Arguments& expected, double tolerance) const {
    for (std::size_t i = 0; i < matrices_.size(); ++i) {
      EXPECT_TRUE(all_close(values(i), expected.values(i), tolerance)) << "in matrix " << i;
    }
    for (std::size_t i = 0; i < indices_.size(); ++i) {
      EXPECT_EQ(to_host(workspace_.backend(), indices_[i]),
                to_host(expected.workspace_.backend(), expected.indices_[i]));
    }
    for (std::size_t i = 0; i < notes_.size(); ++i) {
      EXPECT_TRUE(all_close({notes_[i]}, {expected.notes_[i]}, BackendCase::kFp32Tolerance)) << "in note " << i;
    }
  }

 private:
  [[nodiscard]] std::vector<float> values(std::size_t matrix) const {
    return to_host(workspace_.backend(), matrices_[matrix]);
  }

  kernels::Workspace workspace_;
  std::mt19937 engine_{7};
  std::vector<kernels::Matrix> matrices_;
  std::vector<kernels::Indices> indices_;
  std::vector<float> notes_;
};

// Runs `calls` on the back end and on the reference in double, then compares every argument, inputs included.
inline void expect_conformance(const BackendCase& backend_case,
                               const std::function<void(kernels::Backend&, Arguments&)>& calls,
                               double tolerance = BackendCase::kFp32Tolerance) {
  const std::unique_ptr<kernels::Backend> backend = backend_case.make();
  kernels::ReferenceBackend<double> reference;
  Arguments actual(*backend);
  Arguments expected(reference);
  calls(*backend, actual);
  calls(reference, expected);
  actual.expect_like(expected, tolerance);
}

inline constexpr std::array kBothWrites{kernels::Write::overwrite, kernels::Write::add};

// Around the widths of every vector unit.
inline constexpr std::array kAwkwardWidths{1, 3, 4, 7, 16, 21, 64, 101, 500};

}  // namespace nmt::test

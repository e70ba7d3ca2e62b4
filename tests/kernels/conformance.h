#pragma once

#include <bit>
#include <deque>
#include <random>

#include "kernels/workspace.h"
#include "support/backends.h"

namespace nmt::test {

// Vector loads and cuBLAS take other code for matrices that start on a 16-byte border, so every case runs both ways.
enum class Placement : std::uint8_t { aligned, misaligned };

// Makes a kernel's arguments, the same on every back end, and remembers them for comparison.
class Arguments {
 public:
  explicit Arguments(kernels::Backend& backend, Placement placement = Placement::misaligned)
      : workspace_(backend), placement_(placement) {}

  // Values within [-scale, scale] that bf16 holds exactly, inside a border that shows writes out of bounds. Where the
  // back end reads bf16 copies the matrix has one, which must still be right at the end.
  kernels::Matrix random(int rows, int cols, float scale = 1) {
    return inside(workspace_.operand(rows + 2, cols + spare_cols()), scale);
  }

  kernels::Matrix without_bf16(int rows, int cols) {
    return inside(workspace_.matrix(rows + 2, cols + spare_cols()), 1);
  }

  // The operands of a joined GEMM, or the results of a split one.
  kernels::MatrixPair pair(int rows, int left_cols, int right_cols, bool are_operands) {
    const int left = left_cols + spare_cols();
    const int right = right_cols + spare_cols();
    const kernels::MatrixPair whole =
        are_operands ? workspace_.operand_pair(rows + 2, left, right) : workspace_.pair(rows + 2, left, right);
    return {inside(whole.left, 1), inside(whole.right, 1)};
  }

  const kernels::Weight& weight(kernels::Matrix values) { return weights_.emplace_back(values); }
  const kernels::Weight& random_weight(int rows, int cols, float scale = 1) {
    return weight(random(rows, cols, scale));
  }

  // A matrix behind a mask that drops a third of it.
  kernels::Dropped dropped(int rows, int cols) {
    return {random(rows, cols), {0.3, cols % 5, random_indices(rows, -2'000'000'000, 2'000'000'000)}};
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
      EXPECT_TRUE(all_close(interior(i), expected.interior(i), tolerance)) << "inside the border of matrix " << i;
      EXPECT_TRUE(copy_is_current(i)) << "in matrix " << i;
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
  [[nodiscard]] int spare_cols() const { return placement_ == Placement::aligned ? 0 : 3; }

  // Fills the matrix, and returns all but its border.
  kernels::Matrix inside(kernels::Matrix whole, float scale) {
    std::vector<float> values(whole.size());
    std::uniform_real_distribution<float> uniform(-scale, scale);
    for (float& value : values) {
      value = std::bit_cast<float>(std::bit_cast<std::uint32_t>(uniform(engine_)) & 0xFFFF0000U);
    }
    workspace_.backend().upload(values.data(), whole);
    matrices_.push_back(whole);
    return without_border(whole);
  }

  [[nodiscard]] kernels::Matrix without_border(kernels::Matrix whole) const {
    return whole.row_range(1, whole.rows - 2).columns(spare_cols() / 3, whole.cols - spare_cols());
  }

  // Each value must be the nearest bf16 to the matrix's own, and the padding must be zero.
  [[nodiscard]] testing::AssertionResult copy_is_current(std::size_t index) const {
    const kernels::Matrix matrix = matrices_[index];
    if (matrix.bf16 == nullptr) return testing::AssertionSuccess();
    const int width = matrix.cols + matrix.spare_cols;
    const auto words = static_cast<int>((matrix.rows - 1) * matrix.pitch + width) / 2;
    const std::vector<std::int32_t> pairs =
        to_host(workspace_.backend(), kernels::Indices{reinterpret_cast<std::int32_t*>(matrix.bf16), words});
    const std::vector<float> exact = values(index);
    for (std::ptrdiff_t row = 0; row < matrix.rows; ++row) {
      for (int col = 0; col < width; ++col) {
        const std::uint32_t bits = col < matrix.cols ? std::bit_cast<std::uint32_t>(exact[row * matrix.cols + col]) : 0;
        const std::uint32_t wanted = (bits + 0x7FFFU + (bits >> 16U & 1U)) >> 16U;
        const std::ptrdiff_t at = row * matrix.pitch + col;
        const std::uint32_t found = static_cast<std::uint32_t>(pairs[at / 2]) >> (at % 2 * 16) & 0xFFFFU;
        if (found == wanted) continue;
        return testing::AssertionFailure()
               << "the bf16 copy at " << row << ", " << col << " is " << found << ", but expected " << wanted;
      }
    }
    return testing::AssertionSuccess();
  }

  [[nodiscard]] std::vector<float> values(std::size_t matrix) const {
    return to_host(workspace_.backend(), matrices_[matrix]);
  }

  // The border's values are exact, and would dilute the error of the results.
  [[nodiscard]] std::vector<float> interior(std::size_t matrix) const {
    return to_host(workspace_.backend(), without_border(matrices_[matrix]));
  }

  kernels::Workspace workspace_;
  Placement placement_;
  std::mt19937 engine_{7};
  std::vector<kernels::Matrix> matrices_;
  std::deque<kernels::Weight> weights_;
  std::vector<kernels::Indices> indices_;
  std::vector<float> notes_;
};

// Runs `calls` on the back end and on the reference in double, which for int8 rounds its operands too. It then compares
// every argument, inputs included.
inline void expect_conformance(const BackendCase& backend_case,
                               const std::function<void(kernels::Backend&, Arguments&)>& calls,
                               double tolerance = BackendCase::kFp32Tolerance) {
  const std::unique_ptr<kernels::Backend> backend = backend_case.make();
  for (const Placement placement : {Placement::aligned, Placement::misaligned}) {
    SCOPED_TRACE(placement == Placement::aligned ? "aligned" : "misaligned");
    kernels::ReferenceBackend<double> reference(backend_case.precision);
    backend->set_update_counters({});
    Arguments actual(*backend, placement);
    Arguments expected(reference, placement);
    calls(*backend, actual);
    calls(reference, expected);
    actual.expect_like(expected, tolerance);
  }
}

inline constexpr std::array kBothWrites{kernels::Write::overwrite, kernels::Write::add};

// Around the widths of every vector unit.
inline constexpr std::array kAwkwardWidths{1, 3, 4, 7, 16, 21, 64, 101, 500};

}  // namespace nmt::test

#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace nmt::kernels {

constexpr int divide_up(int n, int divisor) { return (n + divisor - 1) / divisor; }
constexpr int round_up(int n, int multiple) { return divide_up(n, multiple) * multiple; }

[[noreturn]] inline void throw_bad_range(const char* what, int first, int count, int size) {
  throw std::out_of_range(std::to_string(count) + " " + what + " from " + std::to_string(first) + " do not fit in " +
                          std::to_string(size));
}

// A row-major view of real numbers in a back end's memory. The back end decides their type, so model code slices
// views and never looks inside them.
struct Matrix {
  std::byte* data = nullptr;
  int rows = 0;
  int cols = 0;
  std::ptrdiff_t pitch = 0;  // Rows start this many elements apart.
  int element_bytes = sizeof(float);
  int spare_cols = 0;  // Padding after the last column, which belongs to no view and which a GEMM may overwrite.
  // The same values rounded to bf16, at the same pitch, or null. Whatever writes through this view writes both, so a
  // GEMM can read the copy without a conversion. See Workspace::operand.
  std::uint16_t* bf16 = nullptr;
  // Each row's largest magnitude, if the rows lie on the wide grid of quantization.h. See Workspace::constant.
  float* row_largest = nullptr;

  template <typename T>
  static Matrix over(T* values, int rows, int cols) {
    return {reinterpret_cast<std::byte*>(values), rows, cols, cols, sizeof(T)};
  }

  [[nodiscard]] bool present() const { return data != nullptr; }
  [[nodiscard]] bool quantized() const { return element_bytes == 1; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(rows) * cols; }

  [[nodiscard]] Matrix row_range(int first, int count) const {
    if (first < 0 || count < 0 || first + count > rows) throw_bad_range("rows", first, count, rows);
    Matrix range = view(first * pitch, count, cols, spare_cols);
    if (row_largest != nullptr) range.row_largest += first;
    return range;
  }

  [[nodiscard]] Matrix top(int count) const { return row_range(0, count); }

  [[nodiscard]] Matrix columns(int first, int count) const {
    if (first < 0 || count < 0 || first + count > cols) throw_bad_range("columns", first, count, cols);
    return view(first, rows, count, first + count == cols ? spare_cols : 0);
  }

  // Returns the view with its first `count` spare columns too.
  [[nodiscard]] Matrix widened(int count) const {
    if (count < 0 || count > spare_cols) throw_bad_range("spare columns", 0, count, spare_cols);
    return view(0, rows, cols + count, spare_cols - count);
  }

  // Returns a view for values that no GEMM will read, in memory that holds an operand at other times.
  [[nodiscard]] Matrix without_bf16() const { return {data, rows, cols, pitch, element_bytes, spare_cols}; }

  // Views a single row as a column, whose values row kernels can then pick.
  [[nodiscard]] Matrix as_column() const { return {data, cols, 1, 1, element_bytes, 0, bf16}; }

  // Only back ends, which know the element type, may look at a row.
  template <typename T = float>
  [[nodiscard]] T* row(int index) const {
    return reinterpret_cast<T*>(data) + index * pitch;
  }

 private:
  [[nodiscard]] Matrix view(std::ptrdiff_t offset, int height, int width, int spare) const {
    std::uint16_t* copy = bf16 != nullptr ? bf16 + offset : nullptr;
    return {data + offset * element_bytes, height, width, pitch, element_bytes, spare, copy, row_largest};
  }
};

// Two matrices of one height that stand for [left right].
struct MatrixPair {
  Matrix left;
  Matrix right;
};

// A view of 32-bit integers in a back end's memory.
struct Indices {
  std::int32_t* data = nullptr;
  int size = 0;

  [[nodiscard]] bool present() const { return data != nullptr; }

  [[nodiscard]] Indices range(int first, int count) const {
    if (first < 0 || count < 0 || first + count > size) throw_bad_range("indices", first, count, size);
    return {data + first, count};
  }
};

// The index that stands for no row and no word.
constexpr std::int32_t kNoIndex = -1;

// What a kernel does with the old contents of its output.
enum class Write : std::uint8_t { overwrite, add };

}  // namespace nmt::kernels

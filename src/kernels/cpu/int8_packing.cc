#include "kernels/cpu/int8_packing.h"

#include <array>
#include <cstring>

#include "kernels/cpu/simd/int8_gemm.h"
#include "kernels/cpu/simd/packing.h"
#include "kernels/cpu/simd/quantize.h"
#include "kernels/host_memory.h"

namespace nmt::kernels::cpu {
namespace {

// Rows are measured and then rounded in groups that stay in the L1 cache.
constexpr int kGroupRows = 16;

int left_offset(int left_levels) { return !kLeftIsUnsigned ? 0 : left_levels == kWideLevels ? 128 : kNarrowLevels; }

// A weight that is held in int8 is expanded a tile at a time. Its rows keep their grids, and so their integers.
Matrix in_fp32(Matrix source) {
  if (!source.quantized()) return source;
  thread_local Scratch memory;
  Matrix expanded = Matrix::over(memory.reserve<float>(source.size()), source.rows, source.cols);
  dequantize(source, expanded, Write::overwrite);
  expanded.row_largest = source.row_largest;
  return expanded;
}

Matrix as_lanes(Matrix bytes) { return {bytes.data, bytes.rows, divide_up(bytes.cols, 4), bytes.pitch / 4}; }

// Whether a right operand holds the integers that it needs, in whole lanes.
bool is_rounded_already(const Operand& source) {
  const Matrix values = source.matrix;
  return values.quantized() && source.transposed && source.rounding.levels == kWideLevels && values.cols % 4 == 0 &&
         reinterpret_cast<std::uintptr_t>(values.data) % 4 == 0;
}

void measure_rows(Matrix source, float* largest) {
  if (source.row_largest == nullptr) return largest_of_rows(source, largest);
  std::copy_n(source.row_largest, source.rows, largest);
}

// Both transpose through a buffer that stays in the L1 cache.
constexpr int kBufferLanes = 256;
constexpr int kBufferPitch = kBufferLanes + 16;  // A power of two would put a whole column in one cache set.
using Buffer = std::array<float, std::size_t{kGroupRows} * kBufferPitch>;

void quantize_rows_transposed(Matrix group, Lines lines, Matrix destination) {
  alignas(64) Buffer buffer;  // NOLINT(*-member-init): filled before use
  for (int first = 0; first < group.cols; first += 4 * kBufferLanes) {
    const Matrix part = group.columns(first, std::min(4 * kBufferLanes, group.cols - first));
    const Matrix lanes = Matrix::over(buffer.data(), part.rows, kBufferPitch).columns(0, divide_up(part.cols, 4));
    lines.first_index = first;
    quantize_rows(part, lines, lanes);
    transpose(lanes, destination.row_range(first / 4, lanes.cols));
  }
}

void quantize_columns_transposed(Matrix source, const Lines& lines, Matrix destination) {
  alignas(64) Buffer buffer;  // NOLINT(*-member-init): filled before use
  for (int row = 0; row < source.rows; row += 4 * kGroupRows) {
    for (int col = 0; col < source.cols; col += kBufferLanes) {
      const Matrix part = Operand{source}.window(row, col, 4 * kGroupRows, kBufferLanes).matrix;
      const Matrix lanes = Matrix::over(buffer.data(), divide_up(part.rows, 4), kBufferPitch).columns(0, part.cols);
      quantize_columns(part, {lines.rounding, lines.largest + col, lines.first_index + row, lines.offset}, lanes);
      transpose(lanes, destination.row_range(col, lanes.cols).columns(row / 4, lanes.rows));
    }
  }
}

void quantize_strip(Operand source, const float* largest, Matrix strip) {
  const Matrix values = source.matrix;
  const Matrix lanes = strip.top(divide_up(source.rows(), 4)).columns(0, source.cols());
  if (source.cols() < strip.cols) std::memset(strip.data, 0, strip.size() * sizeof(float));
  std::memset(strip.row(lanes.rows), 0, sizeof(float) * (strip.rows - lanes.rows) * strip.cols);
  if (values.quantized()) {
    transpose(as_lanes(values), lanes);
  } else if (!source.transposed) {
    quantize_columns(values, {source.rounding, largest}, lanes);
  } else {
    for (int first = 0; first < values.rows; first += kGroupRows) {
      const int count = std::min(kGroupRows, values.rows - first);
      quantize_rows_transposed(values.row_range(first, count), {source.rounding, largest + first},
                               lanes.columns(first, count));
    }
  }
  const int left_levels = kWideLevels + kNarrowLevels - source.rounding.levels;
  sum_byte_columns(lanes, -left_offset(left_levels), strip.row<std::int32_t>(strip.rows - 2));
  for (int c = 0; c < lanes.cols; ++c) strip.row(strip.rows - 1)[c] = Grid(largest[c], source.rounding).step;
}

}  // namespace

// Lanes past the source stay as they are, since the right operand has zeros there.
void quantize_left(TileFormat format, Operand source, int depth, std::byte* packed, const LeftPart& part) {
  const Matrix values = in_fp32(source.matrix);
  const int rows = source.rows();
  const Matrix whole = Matrix::over(reinterpret_cast<float*>(packed), rows, format.left_lanes(depth));
  const Matrix lanes = whole.columns(part.depth.first / 4, format.left_lanes(source.cols()));
  float* steps = whole.row(rows);  // The steps hold the largest magnitudes until the end.
  const auto lines_from = [&](int row) {
    return Lines{source.rounding, steps + row, part.depth.first, left_offset(source.rounding.levels)};
  };
  if (part.largest != nullptr) std::copy_n(part.largest, rows, steps);
  if (source.transposed) {
    if (part.largest == nullptr) largest_of_columns(values, steps);
    quantize_columns_transposed(values, lines_from(0), lanes);
  } else {
    for (int first = 0; first < rows; first += kGroupRows) {
      const Matrix group = values.row_range(first, std::min(kGroupRows, rows - first));
      if (part.largest == nullptr) measure_rows(group, steps + first);
      quantize_rows(group, lines_from(first), lanes.row_range(first, group.rows));
    }
  }
  for (int r = 0; r < rows; ++r) steps[r] = Grid(steps[r], source.rounding).step;
}

void store_int8(Matrix source, Matrix destination) {
  largest_of_rows(source, destination.row_largest);
  quantize_rows(source, {{}, destination.row_largest}, as_lanes(destination));
}

void quantize_right(TileFormat format, Operand source, int depth, int cols, std::byte* packed) {
  for (int first = 0; first < cols; first += TileFormat::kBlockColumns) {
    Operand block = source.window(0, first, depth, TileFormat::kBlockColumns);
    if (!is_rounded_already(block)) block.matrix = in_fp32(block.matrix);
    std::array<float, TileFormat::kBlockColumns> largest{};
    block.transposed ? measure_rows(block.matrix, largest.data()) : largest_of_columns(block.matrix, largest.data());
    for (int col = 0; col < std::min(TileFormat::kBlockColumns, cols - first); col += format.strip) {
      auto* strip = reinterpret_cast<float*>(packed + format.right_bytes(depth, first + col));
      quantize_strip(block.window(0, col, depth, format.strip), &largest[col],
                     Matrix::over(strip, format.right_lanes(depth) + 2, format.strip));
    }
  }
}

}  // namespace nmt::kernels::cpu

#include "kernels/cpu/tile_packing.h"

#include <array>
#include <cstring>

#include "kernels/cpu/int8_packing.h"
#include "kernels/cpu/simd/elementwise.h"
#include "kernels/cpu/simd/packing.h"

// Packing moves 32-bit lanes. A left operand is [rows, lanes] and a right one is [lanes, columns], so each is the
// transpose of the other's form.
namespace nmt::kernels::cpu {
namespace {

using Type = TileFormat::Type;

// Says which way the GEMM's depth runs in a source.
enum class Depth : std::uint8_t { along_rows, down_columns };

Matrix lanes(std::byte* data, int rows, int cols) { return {data, rows, cols, cols, sizeof(float)}; }

void zero(Matrix matrix) {
  for (int r = 0; matrix.cols > 0 && r < matrix.rows; ++r) std::memset(matrix.row(r), 0, matrix.cols * sizeof(float));
}

// Zeroes all but the top left corner.
void zero_outside(Matrix matrix, int rows, int cols) {
  zero(matrix.top(rows).columns(cols, matrix.cols - cols));
  zero(matrix.row_range(rows, matrix.rows - rows));
}

// Converts the source to lanes without transposing it, and returns the corner of `destination` that they fill.
Matrix encode(TileFormat format, Matrix source, Depth depth, Matrix destination) {
  if (format.type == Type::fp32) {
    copy_rows(source, destination, Write::overwrite);
  } else if (format.type == Type::emulated_bf16) {
    round_to_bf16(source, destination);
  } else if (depth == Depth::down_columns) {
    pair_rows(source, destination);
    source.rows = divide_up(source.rows, 2);
  } else {
    if (source.cols % 2 != 0) zero(destination.top(source.rows).columns(source.cols / 2, 1));
    round_to_bf16(source, {destination.data, source.rows, source.cols, 2 * destination.pitch, 2});
    source.cols = divide_up(source.cols, 2);
  }
  return destination.top(source.rows).columns(0, source.cols);
}

// Transposes through a buffer that stays in the L1 cache. Its strips are long, so the source is read in order.
void encode_transposed(TileFormat format, Matrix source, Depth depth, Matrix destination) {
  constexpr int kStripRows = 16;
  constexpr int kStripCols = 512;
  constexpr int kPitch = kStripCols + 16;  // A power of two would put a whole column in one cache set.
  alignas(64) std::array<float, std::size_t{kStripRows} * kPitch> buffer;  // NOLINT(*-member-init): filled before use
  const int rows_per_lane = depth == Depth::down_columns ? format.values_per_lane() : 1;
  const int cols_per_lane = depth == Depth::along_rows ? format.values_per_lane() : 1;
  for (int row = 0; row * rows_per_lane < source.rows; row += kStripRows) {
    for (int col = 0; col * cols_per_lane < source.cols; col += kStripCols) {
      const Matrix part =
          Operand{source}
              .window(row * rows_per_lane, col * cols_per_lane, kStripRows * rows_per_lane, kStripCols * cols_per_lane)
              .matrix;
      const Matrix strip = format.type == Type::fp32
                               ? part
                               : encode(format, part, depth, Matrix::over(buffer.data(), kStripRows, kPitch));
      transpose(strip, destination.row_range(col, strip.cols).columns(row, strip.rows));
    }
  }
}

void pack_right_block(TileFormat format, Operand source, Matrix destination) {
  zero_outside(destination, divide_up(source.rows(), format.values_per_lane()), source.cols());
  if (source.transposed) {
    encode_transposed(format, source.matrix, Depth::along_rows, destination);
  } else {
    encode(format, source.matrix, Depth::down_columns, destination);
  }
}

}  // namespace

void pack_left(TileFormat format, Operand source, int depth, std::byte* packed, const LeftPart& part) {
  ThreadTeam::count(static_cast<std::int64_t>(source.matrix.size()));
  if (format.quantized()) return quantize_left(format, source, depth, packed, part);
  const int per_lane = format.values_per_lane();
  const Matrix destination = lanes(packed, source.rows(), divide_up(depth, per_lane))
                                 .columns(part.depth.first / per_lane, divide_up(part.depth.count, per_lane));
  zero_outside(destination, source.rows(), divide_up(source.cols(), per_lane));
  if (source.transposed) {
    encode_transposed(format, source.matrix, Depth::down_columns, destination);
  } else {
    encode(format, source.matrix, Depth::along_rows, destination);
  }
}

void pack_right(TileFormat format, Operand source, int depth, int cols, std::byte* packed) {
  ThreadTeam::count(static_cast<std::int64_t>(source.matrix.size()));
  if (format.quantized()) return quantize_right(format, source, depth, cols, packed);
  const int rows = format.right_lanes(depth);
  const int width = format.blocked() ? format.strip : cols;
  for (int first = 0; first < cols; first += width) {
    pack_right_block(format, source.window(0, first, depth, width),
                     lanes(packed + format.right_bytes(depth, first), rows, width));
  }
}

}  // namespace nmt::kernels::cpu

#include "kernels/cpu/tile_packing.h"

#include <array>

#include "kernels/cpu/simd/elementwise.h"
#include "kernels/cpu/simd/packing.h"

namespace nmt::kernels::cpu {
namespace {

constexpr int kBlock = TileFormat::kBlockColumns;

// Calls visit(block, row, col) for row-major blocks that cover `rows` by `cols` of the zero-extended source. A block
// that needs transposing or extending passes through a buffer that stays in the first-level cache.
template <class Visit>
void for_each_block(Operand source, int rows, int cols, const Visit& visit) {
  alignas(64) std::array<float, std::size_t{kBlock} * kBlock> buffer;  // NOLINT(*-member-init): filled before each use
  const auto visit_block = [&](int row, int col) {
    const int height = std::min(kBlock, rows - row);
    const int width = std::min(kBlock, cols - col);
    const Operand part = source.window(row, col, height, width);
    const bool whole = part.rows() == height && part.cols() == width;
    if (whole && !part.transposed) return visit(part.matrix, row, col);

    const Matrix block = Matrix::over(buffer.data(), kBlock, kBlock).top(height).columns(0, width);
    if (!whole) buffer.fill(0);
    (part.transposed ? transpose : copy_rows)(part.matrix, block, Write::overwrite);
    return visit(block, row, col);
  };
  // Follow the source's order in memory.
  const int outer = source.transposed ? cols : rows;
  const int inner = source.transposed ? rows : cols;
  for (int i = 0; i < outer; i += kBlock) {
    for (int j = 0; j < inner; j += kBlock) source.transposed ? visit_block(j, i) : visit_block(i, j);
  }
}

void encode(TileFormat format, Matrix source, Matrix destination) {
  if (format.type == TileFormat::Type::fp32) {
    copy_rows(source, destination, Write::overwrite);
  } else {
    round_to_bf16(source, destination);
  }
}

void pack_dense(TileFormat format, Operand source, int rows, int cols, std::byte* packed) {
  const Matrix destination{packed, rows, cols, cols, format.element_bytes()};
  if (!source.transposed && source.rows() == rows && source.cols() == cols) {
    encode(format, source.matrix, destination);
    return;
  }
  for_each_block(source, rows, cols, [&](Matrix block, int row, int col) {
    encode(format, block, destination.row_range(row, block.rows).columns(col, block.cols));
  });
}

}  // namespace

void pack_left(TileFormat format, Operand source, int depth, std::byte* packed) {
  pack_dense(format, source, source.rows(), format.left_depth(depth), packed);
}

void pack_right(TileFormat format, Operand source, int depth, int cols, std::byte* packed) {
  if (!format.blocked) {
    pack_dense(format, source, depth, cols, packed);
    return;
  }
  for_each_block(source, format.right_depth(depth), format.right_columns(cols), [&](Matrix block, int row, int col) {
    std::byte* start = packed + format.right_bytes(depth, col) + format.right_bytes(row, kBlock);
    if (format.type == TileFormat::Type::bf16) {
      pair_rows(block, {start, block.rows / 2, kBlock, kBlock, sizeof(std::uint32_t)});
    } else {
      encode(format, block, {start, block.rows, kBlock, kBlock, sizeof(float)});
    }
  });
}

}  // namespace nmt::kernels::cpu

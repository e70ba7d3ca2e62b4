#pragma once

#include <algorithm>
#include <cstddef>

#include "kernels/cpu/thread_team.h"
#include "kernels/cpu/tile_format.h"

namespace nmt::kernels::cpu {

// An fp32 matrix, or its transpose, as a GEMM's operand.
struct Operand {
  Matrix matrix;
  bool transposed = false;

  [[nodiscard]] int rows() const { return transposed ? matrix.cols : matrix.rows; }
  [[nodiscard]] int cols() const { return transposed ? matrix.rows : matrix.cols; }

  // Returns as much of the given rectangle as exists.
  [[nodiscard]] Operand window(int row, int col, int height, int width) const {
    row = std::min(row, rows());
    col = std::min(col, cols());
    height = std::min(height, rows() - row);
    width = std::min(width, cols() - col);
    if (height == 0 || width == 0) return {Matrix{}, transposed};
    return {transposed ? matrix.row_range(col, width).columns(row, height)
                       : matrix.row_range(row, height).columns(col, width),
            transposed};
  }
};

// Both extend the source with zeros to the given shape.
// A left operand can be packed in parts: the source fills `part` of the depth, which starts at an even index.
void pack_left(TileFormat format, Operand source, int depth, std::byte* packed, Range part);
void pack_right(TileFormat format, Operand source, int depth, int cols, std::byte* packed);

}  // namespace nmt::kernels::cpu

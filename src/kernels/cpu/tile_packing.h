#pragma once

#include <algorithm>
#include <cstddef>

#include "kernels/cpu/thread_team.h"
#include "kernels/cpu/tile_format.h"
#include "kernels/quantization.h"

namespace nmt::kernels::cpu {

// A matrix, or its transpose, as a GEMM's operand.
struct Operand {
  Matrix matrix;
  bool transposed = false;
  Rounding rounding;  // Only int8 reads this.

  [[nodiscard]] int rows() const { return transposed ? matrix.cols : matrix.rows; }
  [[nodiscard]] int cols() const { return transposed ? matrix.rows : matrix.cols; }

  // Returns as much of the given rectangle as exists.
  [[nodiscard]] Operand window(int row, int col, int height, int width) const {
    row = std::min(row, rows());
    col = std::min(col, cols());
    height = std::min(height, rows() - row);
    width = std::min(width, cols() - col);
    if (height == 0 || width == 0) return {Matrix{}, transposed, rounding};
    return {transposed ? matrix.row_range(col, width).columns(row, height)
                       : matrix.row_range(row, height).columns(col, width),
            transposed, rounding};
  }
};

// A left operand can be packed in parts, each of which fills a range of the depth that starts at a whole lane.
struct LeftPart {
  Range depth;
  const float* largest = nullptr;  // In int8, parts need the largest magnitude of each whole row.
};

// These extend the source with zeros to the given shape.
void pack_left(TileFormat format, Operand source, int depth, std::byte* packed, const LeftPart& part);
inline void pack_left(TileFormat format, Operand source, int depth, std::byte* packed) {
  pack_left(format, source, depth, packed, {{0, depth}});
}
void pack_right(TileFormat format, Operand source, int depth, int cols, std::byte* packed);

}  // namespace nmt::kernels::cpu

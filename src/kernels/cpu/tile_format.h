#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/matrix.h"

namespace nmt::kernels::cpu {

// How the operands of one oneDNN call are stored. The left one is always dense and row-major.
struct TileFormat {
  static constexpr int kBlockColumns = 64;

  enum class Type : std::uint8_t {
    fp32,
    bf16,
    emulated_bf16,  // rounded to bf16, but stored and multiplied as fp32
  };

  Type type = Type::fp32;

  // The right operand is [column block][depth][64], with bf16 rows in pairs, as oneDNN's batch-reduce kernels read
  // it without a copy. Otherwise it is dense and row-major.
  bool blocked = false;

  [[nodiscard]] int element_bytes() const { return type == Type::bf16 ? 2 : 4; }

  // Depths are extended with zeros to whole pairs, and in blocks to whole cache lines of the left operand.
  [[nodiscard]] int left_depth(int depth) const { return type == Type::bf16 ? round_up(depth, 2) : depth; }
  [[nodiscard]] int right_depth(int depth) const { return blocked ? round_up(depth, 64 / element_bytes()) : depth; }
  [[nodiscard]] int right_columns(int cols) const { return blocked ? round_up(cols, kBlockColumns) : cols; }

  [[nodiscard]] std::size_t left_bytes(int rows, int depth) const {
    return static_cast<std::size_t>(rows) * left_depth(depth) * element_bytes();
  }

  [[nodiscard]] std::size_t right_bytes(int depth, int cols) const {
    return static_cast<std::size_t>(right_depth(depth)) * right_columns(cols) * element_bytes();
  }
};

}  // namespace nmt::kernels::cpu

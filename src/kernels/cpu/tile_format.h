#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/cpu/gemm_library.h"
#include "kernels/matrix.h"

namespace nmt::kernels::cpu {

class Blas;

// Says how the operands of one tile's GEMM are stored. The left one is always dense and row-major.
struct TileFormat {
  static constexpr int kBlockColumns = 64;

  enum class Type : std::uint8_t {
    fp32,
    bf16,
    emulated_bf16,  // Values are rounded to bf16, but stored and multiplied as fp32.
  };

  Type type = Type::fp32;

  // Unless 0, the right operand is [strip][depth][this many columns], with bf16 rows in pairs, and is read without a
  // copy. Otherwise it is dense and row-major. It divides kBlockColumns.
  int strip = 0;
  GemmLibrary library = GemmLibrary::onednn;
  const Blas* blas = nullptr;  // Only GemmLibrary::blas sets it.

  [[nodiscard]] bool blocked() const { return strip > 0; }
  [[nodiscard]] const char* precision() const { return type == Type::fp32 ? "fp32" : "bf16"; }
  [[nodiscard]] int element_bytes() const { return type == Type::bf16 ? 2 : 4; }
  [[nodiscard]] int values_per_lane() const { return type == Type::bf16 ? 2 : 1; }

  // Depths are extended with zeros to whole pairs, and in blocks to whole cache lines of the left operand.
  [[nodiscard]] int left_depth(int depth) const { return type == Type::bf16 ? round_up(depth, 2) : depth; }
  [[nodiscard]] int right_depth(int depth) const { return blocked() ? round_up(depth, 64 / element_bytes()) : depth; }
  [[nodiscard]] int right_columns(int cols) const { return blocked() ? round_up(cols, strip) : cols; }

  [[nodiscard]] std::size_t left_bytes(int rows, int depth) const {
    return static_cast<std::size_t>(rows) * left_depth(depth) * element_bytes();
  }

  [[nodiscard]] std::size_t right_bytes(int depth, int cols) const {
    return static_cast<std::size_t>(right_depth(depth)) * right_columns(cols) * element_bytes();
  }
};

}  // namespace nmt::kernels::cpu

#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/cpu/gemm_library.h"
#include "kernels/matrix.h"

namespace nmt::kernels::cpu {

class Blas;

// Says how the operands of one tile's GEMM are stored. They consist of 32-bit lanes, each with one fp32 value, or with
// two bf16 or four int8 values that are neighbours in depth. The left operand is always dense and row-major.
//
// In int8 the left operand is followed by its rows' steps, and each strip of the right one by a row of corrections and
// a row of steps (see Int8Scales).
struct TileFormat {
  static constexpr int kBlockColumns = 64;

  enum class Type : std::uint8_t {
    fp32,
    bf16,
    emulated_bf16,  // Values are rounded to bf16, but stored and multiplied as fp32.
    int8,
  };

  Type type = Type::fp32;

  // Unless 0, the right operand is [strip][lanes of depth][this many columns], and is read without a copy. Otherwise it
  // is dense and row-major. It divides kBlockColumns.
  int strip = 0;
  GemmLibrary library = GemmLibrary::onednn;
  const Blas* blas = nullptr;  // Only GemmLibrary::blas sets it.

  [[nodiscard]] bool blocked() const { return strip > 0; }
  [[nodiscard]] bool quantized() const { return type == Type::int8; }
  [[nodiscard]] const char* precision() const { return type == Type::fp32 ? "fp32" : quantized() ? "int8" : "bf16"; }
  [[nodiscard]] int values_per_lane() const { return quantized() ? 4 : type == Type::bf16 ? 2 : 1; }

  // Depths are extended with zeros to whole lanes, and in blocks to whole cache lines of the left operand.
  [[nodiscard]] int left_lanes(int depth) const { return divide_up(depth, values_per_lane()); }
  [[nodiscard]] int right_lanes(int depth) const { return round_up(left_lanes(depth), blocked() ? 16 : 1); }
  [[nodiscard]] int right_columns(int cols) const { return blocked() ? round_up(cols, strip) : cols; }

  [[nodiscard]] std::size_t left_bytes(int rows, int depth) const {
    return sizeof(float) * rows * (left_lanes(depth) + (quantized() ? 1 : 0));
  }

  [[nodiscard]] std::size_t right_bytes(int depth, int cols) const {
    return sizeof(float) * right_columns(cols) * (right_lanes(depth) + (quantized() ? 2 : 0));
  }
};

}  // namespace nmt::kernels::cpu

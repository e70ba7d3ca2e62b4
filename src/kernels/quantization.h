#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>

#include "kernels/random.h"

// How int8 GEMMs round their operands. A *line* is the row or column of an operand that runs along the GEMM's depth.
// Each line has a scale of its own, which maps its largest magnitude to the largest integer.
namespace nmt::kernels {

// One operand of a GEMM is wide and the other narrow, because without VNNI x86 adds each pair of products in 16 bits.
// Every processor keeps to these ranges, so all of them multiply the same integers.
constexpr int kWideLevels = 127;
constexpr int kNarrowLevels = 64;

// Sums of this many products fit in 32 bits, even with one operand moved into the unsigned range.
constexpr int kMaxInt8Depth = 1 << 17;
// A weight's gradient takes new scales after this many tokens.
constexpr int kInt8SlabTokens = 4096;

struct Rounding {
  int levels = kWideLevels;
  std::optional<std::uint32_t> key;  // With a key the rounding is stochastic, and without one it is to nearest.
};

struct GemmRounding {
  Rounding left;
  Rounding right;
};

// Gradients have the widest spread of magnitudes, and activations the narrowest. The wider operand gets the wide range.
// `gradient_key` is as in Backend::set_gradient_key.
constexpr GemmRounding input_times_weight(std::optional<std::uint32_t> gradient_key) {
  if (gradient_key) return {{kWideLevels, gradient_key}, {kNarrowLevels}};
  return {{kNarrowLevels}, {kWideLevels}};
}

// Either operand of a weight's gradient may be the one that is a gradient, so both are rounded without bias.
constexpr GemmRounding gradient_times_input(std::optional<std::uint32_t> gradient_key) {
  return {{kWideLevels, gradient_key}, {kNarrowLevels, gradient_key}};
}

// The integers that stand for one line. A value goes to fixed point, gains a fraction, and loses its fraction bits. The
// fraction is a half when rounding to nearest. Otherwise it follows a Weyl sequence whose start is a hash of the key
// and of the line's largest magnitude, so it does not depend on where the line lies or on which thread rounds it.
struct Grid {
  static constexpr int kFractionBits = 15;
  static constexpr float kSmallest = 1e-29F;  // A smaller line counts as zero, since its factor would overflow.

  Grid(float largest, const Rounding& rounding)
      : step(largest < kSmallest ? 0 : largest / static_cast<float>(rounding.levels)),
        factor(largest < kSmallest ? 0 : static_cast<float>(rounding.levels << kFractionBits) / largest),
        start(rounding.key ? mix_bits(*rounding.key ^ std::bit_cast<std::uint32_t>(largest)) : 1U << 31U),
        stride(rounding.key ? kMixStride : 0) {}

  // Rounds the value at an index of the line. In a line that is not finite the step makes the result NaN.
  [[nodiscard]] int round(float value, int index) const {
    const std::uint32_t fraction = (start + static_cast<std::uint32_t>(index) * stride) >> (32 - kFractionBits);
    return static_cast<int>((std::lrint(value * factor) + fraction) >> kFractionBits);
  }

  float step;
  float factor;
  std::uint32_t start;
  std::uint32_t stride;
};

// Returns the larger magnitude, or NaN if either value is one. Magnitudes sort as their bits do, with NaN on top.
inline float larger_magnitude(float a, float b) {
  return std::bit_cast<float>(
      std::max(std::bit_cast<std::uint32_t>(std::abs(a)), std::bit_cast<std::uint32_t>(std::abs(b))));
}

}  // namespace nmt::kernels

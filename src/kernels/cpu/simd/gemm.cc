#include "kernels/cpu/simd/gemm.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/gemm.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nmt::kernels::cpu::HWY_NAMESPACE {

// The sums fill three quarters of the registers, of which there are 32 with AVX-512 or NEON, and 16 otherwise.
constexpr int kRows = 6;
constexpr int kVectors = kLanes == 16 || HWY_ARCH_ARM_A64 != 0 ? 4 : 2;
constexpr int kStrip = kVectors * kLanes;

// A strip's piece stays in the nearest caches while the rows pass it. A shorter one costs more visits to the output.
constexpr int kPieceDepth = 256;
constexpr int kBlockRows = 32 * kRows;

// Memory to fetch during a corner. In integers, since it may lie past the operand, where fetching is harmless.
struct Upcoming {
  std::uintptr_t address;
  std::uintptr_t bytes_per_step;
};

struct Corner {
  const float* left;
  std::ptrdiff_t left_pitch;
  const float* right;
  Upcoming upcoming;
  int depth;
  float* output;
  std::ptrdiff_t output_pitch;
  Write write;
};

template <bool kPairs, int kHeight>
HWY_NOINLINE void multiply_corner(const Corner& corner) {
  const Full d;
  hn::Vec<Full> sums[kHeight][kVectors];  // NOLINT(*-c-arrays): std::array would drop the vectors' attributes
  std::array<const float*, kHeight> rows{};
#pragma GCC unroll 6
  for (int r = 0; r < kHeight; ++r) {
    rows[r] = corner.left + r * corner.left_pitch;
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
      sums[r][v] = hn::Zero(d);
      __builtin_prefetch(corner.output + r * corner.output_pitch + (v == 0 ? 0 : (v + 1) * kLanes - 1), 1);
    }
  }
  const float* right = corner.right;
  Upcoming upcoming = corner.upcoming;
  const auto step = [&](std::ptrdiff_t k) HWY_ATTR {
    if (kLanes == 16 || k % 4 == 0)
      __builtin_prefetch(reinterpret_cast<const void*>(upcoming.address), 0, 2);  // NOLINT(*-int-to-ptr)
    upcoming.address += upcoming.bytes_per_step;
    hn::Vec<Full> columns[kVectors];  // NOLINT(*-c-arrays)
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) columns[v] = hn::LoadU(d, right + v * kLanes);
    right += kStrip;
#pragma GCC unroll 6
    for (int r = 0; r < kHeight; ++r) {
      const auto factor = hn::Set(d, rows[r][k]);
#pragma GCC unroll 4
      for (int v = 0; v < kVectors; ++v) {
        auto& sum = sums[r][v];  // NOLINT(*-c-arrays): the capture
        sum = kPairs ? multiply_add_pairs(factor, columns[v], sum) : hn::MulAdd(factor, columns[v], sum);
      }
    }
  };
  std::ptrdiff_t k = 0;
  for (const std::ptrdiff_t end = corner.depth - 3; k < end; k += 4) {
    step(k);
    step(k + 1);
    step(k + 2);
    step(k + 3);
  }
  for (; k < corner.depth; ++k) step(k);
#pragma GCC unroll 6
  for (int r = 0; r < kHeight; ++r) {
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v)
      put(sums[r][v], d, corner.output + r * corner.output_pitch + v * kLanes, corner.write);
  }
}

// The last strip may be wider than what is left of the output, and then goes through a buffer.
template <bool kPairs>
HWY_INLINE void multiply_corner(Corner corner, int height, int width) {
  static constexpr std::array kByHeight{multiply_corner<kPairs, 1>, multiply_corner<kPairs, 2>,
                                        multiply_corner<kPairs, 3>, multiply_corner<kPairs, 4>,
                                        multiply_corner<kPairs, 5>, multiply_corner<kPairs, kRows>};
  if (width == kStrip) return kByHeight[height - 1](corner);
  std::array<float, std::size_t{kRows} * kStrip> buffer;  // NOLINT(*-member-init): filled before use
  kByHeight[height - 1]({corner.left, corner.left_pitch, corner.right, corner.upcoming, corner.depth, buffer.data(),
                         kStrip, Write::overwrite});
  for (int r = 0; r < height; ++r) {
    for_each_vector(width, [&](auto d, int i) HWY_ATTR {
      put(load(d, &buffer[r * kStrip + i]), d, corner.output + r * corner.output_pitch + i, corner.write);
    });
  }
}

template <bool kPairs>
void multiply_words(const StripProduct& product) {
  const auto [left, right, depth, strip_depth, pairs, output, write] = product;
  const int piece = divide_up(depth, divide_up(depth, kPieceDepth));
  const int block = round_up(divide_up(output.rows, divide_up(output.rows, kBlockRows)), kRows);
  for (int top = 0; top < output.rows; top += block) {
    const int bottom = std::min(top + block, output.rows);
    // The corners share the fetching of the next piece evenly, but none takes more than a cache line for each step.
    const std::uintptr_t pace = std::min<int>(divide_up(kStrip * sizeof(float), divide_up(bottom - top, kRows)), 64);
    for (int k = 0; k < depth; k += piece) {
      for (int col = 0; col < output.cols; col += kStrip) {
        const std::ptrdiff_t at = std::ptrdiff_t{col} * strip_depth + std::ptrdiff_t{k} * kStrip;
        std::ptrdiff_t next = at + std::ptrdiff_t{kStrip} * strip_depth;
        if (col + kStrip >= output.cols) {
          // After the last piece comes this operand again, or the panel that follows it in memory.
          next = k + piece < depth ? (k + piece) * kStrip : bottom < output.rows ? 0 : next - k * kStrip;
        }
        Upcoming upcoming{reinterpret_cast<std::uintptr_t>(right) + next * sizeof(float), pace};
        for (int row = top; row < bottom; row += kRows, upcoming.address += pace * piece) {
          multiply_corner<kPairs>(
              {left + std::ptrdiff_t{row} * depth + k, depth, right + at, upcoming, std::min(piece, depth - k),
               output.row(row) + col, output.pitch, k == 0 ? write : Write::add},
              std::min(kRows, bottom - row), std::min(kStrip, output.cols - col));
        }
      }
    }
  }
}

void multiply_strips(const StripProduct& product) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX3
  if (product.pairs) return multiply_words<true>(product);
#endif
  multiply_words<false>(product);
}

int strip_columns() { return kStrip; }

bool multiplies_pairs() {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX3
  return converts_natively();
#else
  return false;
#endif
}

}  // namespace nmt::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nmt::kernels::cpu {

HWY_EXPORT(strip_columns);
int strip_columns() { return HWY_DYNAMIC_DISPATCH(strip_columns)(); }

HWY_EXPORT(multiplies_pairs);
bool multiplies_pairs() { return HWY_DYNAMIC_DISPATCH(multiplies_pairs)(); }

HWY_EXPORT(multiply_strips);
void multiply_strips(const StripProduct& product) { HWY_DYNAMIC_DISPATCH(multiply_strips)(product); }

}  // namespace nmt::kernels::cpu
#endif

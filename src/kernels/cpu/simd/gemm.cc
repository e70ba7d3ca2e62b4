#include "kernels/cpu/simd/gemm.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/gemm.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nmt::kernels::cpu::HWY_NAMESPACE {

// The micro-kernel's accumulators fill three quarters of the registers, of which there are 32 with AVX-512 or NEON, and
// 16 otherwise.
constexpr int kRows = 6;
constexpr int kVectors = kLanes == 16 || HWY_ARCH_ARM_A64 != 0 ? 4 : 2;
constexpr int kStrip = kVectors * kLanes;

// A strip's piece stays in the nearest caches while the rows pass it. A shorter one costs more visits to the output.
constexpr int kPieceDepth = 256;
constexpr int kBlockRows = 32 * kRows;

// The address to prefetch while the micro-kernel runs. It is an integer because it may lie past the operand, where
// prefetching is harmless.
struct Prefetch {
  std::uintptr_t address;
  std::uintptr_t bytes_per_step;
};

struct MicroTile {
  const float* left;
  std::ptrdiff_t left_pitch;
  const float* right;
  Prefetch prefetch;
  int depth;
  float* output;
  std::ptrdiff_t output_pitch;
  Write write;
};

template <bool kBf16Dot, int kHeight>
HWY_NOINLINE void micro_kernel(const MicroTile& tile) {
  const Full d;
  hn::Vec<Full> sums[kHeight][kVectors];  // NOLINT(*-c-arrays): std::array would drop the vectors' attributes
  std::array<const float*, kHeight> rows{};
#pragma GCC unroll 6
  for (int r = 0; r < kHeight; ++r) {
    rows[r] = tile.left + r * tile.left_pitch;
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) {
      sums[r][v] = hn::Zero(d);
      __builtin_prefetch(tile.output + r * tile.output_pitch + (v == 0 ? 0 : (v + 1) * kLanes - 1), 1);
    }
  }
  const float* right = tile.right;
  Prefetch prefetch = tile.prefetch;
  const auto step = [&](std::ptrdiff_t k) HWY_ATTR {
    if (kLanes == 16 || k % 4 == 0)
      __builtin_prefetch(reinterpret_cast<const void*>(prefetch.address), 0, 2);  // NOLINT(*-int-to-ptr)
    prefetch.address += prefetch.bytes_per_step;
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
        sum = kBf16Dot ? bf16_dot_add(factor, columns[v], sum) : hn::MulAdd(factor, columns[v], sum);
      }
    }
  };
  std::ptrdiff_t k = 0;
  for (const std::ptrdiff_t end = tile.depth - 3; k < end; k += 4) {
    step(k);
    step(k + 1);
    step(k + 2);
    step(k + 3);
  }
  for (; k < tile.depth; ++k) step(k);
#pragma GCC unroll 6
  for (int r = 0; r < kHeight; ++r) {
#pragma GCC unroll 4
    for (int v = 0; v < kVectors; ++v) put(sums[r][v], d, tile.output + r * tile.output_pitch + v * kLanes, tile.write);
  }
}

// The last strip may be wider than what is left of the output, and then goes through a buffer.
template <bool kBf16Dot>
HWY_INLINE void micro_kernel(MicroTile tile, int height, int width) {
  static constexpr std::array kByHeight{micro_kernel<kBf16Dot, 1>, micro_kernel<kBf16Dot, 2>,
                                        micro_kernel<kBf16Dot, 3>, micro_kernel<kBf16Dot, 4>,
                                        micro_kernel<kBf16Dot, 5>, micro_kernel<kBf16Dot, kRows>};
  if (width == kStrip) return kByHeight[height - 1](tile);
  std::array<float, std::size_t{kRows} * kStrip> buffer;  // NOLINT(*-member-init): filled before use
  kByHeight[height - 1](
      {tile.left, tile.left_pitch, tile.right, tile.prefetch, tile.depth, buffer.data(), kStrip, Write::overwrite});
  for (int r = 0; r < height; ++r) {
    for_each_vector(width, [&](auto d, int i) HWY_ATTR {
      put(load(d, &buffer[r * kStrip + i]), d, tile.output + r * tile.output_pitch + i, tile.write);
    });
  }
}

template <bool kBf16Dot>
void macro_kernel(const PackedGemm& problem) {
  const auto [left, right, depth, strip_depth, bf16_dot, output, write] = problem;
  const int piece = divide_up(depth, divide_up(depth, kPieceDepth));
  const int block = round_up(divide_up(output.rows, divide_up(output.rows, kBlockRows)), kRows);
  for (int top = 0; top < output.rows; top += block) {
    const int bottom = std::min(top + block, output.rows);
    // The micro-kernel's calls split the prefetch of the next piece evenly, but none takes more than a cache line for
    // each step.
    const std::uintptr_t pace = std::min<int>(divide_up(kStrip * sizeof(float), divide_up(bottom - top, kRows)), 64);
    for (int k = 0; k < depth; k += piece) {
      for (int col = 0; col < output.cols; col += kStrip) {
        const std::ptrdiff_t at = std::ptrdiff_t{col} * strip_depth + std::ptrdiff_t{k} * kStrip;
        std::ptrdiff_t next = at + std::ptrdiff_t{kStrip} * strip_depth;
        if (col + kStrip >= output.cols) {
          // After the last piece comes this operand again, or the panel that follows it in memory.
          next = k + piece < depth ? (k + piece) * kStrip : bottom < output.rows ? 0 : next - k * kStrip;
        }
        Prefetch prefetch{reinterpret_cast<std::uintptr_t>(right) + next * sizeof(float), pace};
        for (int row = top; row < bottom; row += kRows, prefetch.address += pace * piece) {
          micro_kernel<kBf16Dot>(
              {left + std::ptrdiff_t{row} * depth + k, depth, right + at, prefetch, std::min(piece, depth - k),
               output.row(row) + col, output.pitch, k == 0 ? write : Write::add},
              std::min(kRows, bottom - row), std::min(kStrip, output.cols - col));
        }
      }
    }
  }
}

void packed_gemm(const PackedGemm& problem) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX3
  if (problem.bf16_dot) return macro_kernel<true>(problem);
#endif
  macro_kernel<false>(problem);
}

int strip_columns() { return kStrip; }

bool has_bf16_dot() {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX3
  return has_avx512_bf16();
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

HWY_EXPORT(has_bf16_dot);
bool has_bf16_dot() { return HWY_DYNAMIC_DISPATCH(has_bf16_dot)(); }

HWY_EXPORT(packed_gemm);
void packed_gemm(const PackedGemm& problem) { HWY_DYNAMIC_DISPATCH(packed_gemm)(problem); }

}  // namespace nmt::kernels::cpu
#endif

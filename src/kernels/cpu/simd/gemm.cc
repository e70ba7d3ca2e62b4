#include "kernels/cpu/simd/gemm.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/gemm.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/micro_kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nmt::kernels::cpu::HWY_NAMESPACE {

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
  hn::Vec<Full> sums[kHeight][kMicroVectors];  // NOLINT(*-c-arrays): std::array would drop the vectors' attributes
  std::array<const float*, kHeight> rows{};
#pragma GCC unroll 6
  for (int r = 0; r < kHeight; ++r) {
    rows[r] = tile.left + r * tile.left_pitch;
#pragma GCC unroll 4
    for (int v = 0; v < kMicroVectors; ++v) {
      sums[r][v] = hn::Zero(d);
      __builtin_prefetch(tile.output + r * tile.output_pitch + (v == 0 ? 0 : (v + 1) * kLanes - 1), 1);
    }
  }
  const float* right = tile.right;
  Prefetch prefetch = tile.prefetch;
  const auto step = [&](std::ptrdiff_t k) HWY_ATTR {
    if (kLanes == 16 || k % 4 == 0) prefetch.fetch();
    prefetch.advance();
    hn::Vec<Full> columns[kMicroVectors];  // NOLINT(*-c-arrays)
#pragma GCC unroll 4
    for (int v = 0; v < kMicroVectors; ++v) columns[v] = hn::LoadU(d, right + v * kLanes);
    right += kStrip;
#pragma GCC unroll 6
    for (int r = 0; r < kHeight; ++r) {
      const auto factor = hn::Set(d, rows[r][k]);
#pragma GCC unroll 4
      for (int v = 0; v < kMicroVectors; ++v) {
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
    for (int v = 0; v < kMicroVectors; ++v)
      put(sums[r][v], d, tile.output + r * tile.output_pitch + v * kLanes, tile.write);
  }
}

template <bool kBf16Dot>
void macro_kernel(const PackedGemm& problem) {
  static constexpr std::array kByHeight{micro_kernel<kBf16Dot, 1>, micro_kernel<kBf16Dot, 2>,
                                        micro_kernel<kBf16Dot, 3>, micro_kernel<kBf16Dot, 4>,
                                        micro_kernel<kBf16Dot, 5>, micro_kernel<kBf16Dot, kMicroRows>};
  const Matrix output = problem.output;
  const int depth = problem.depth;
  const int piece = divide_up(depth, divide_up(depth, kPieceDepth));
  const int block = equal_blocks(output.rows, problem.block_rows);
  for (int top = 0; top < output.rows; top += block) {
    const int bottom = std::min(top + block, output.rows);
    for (int k = 0; k < depth; k += piece) {
      for (int col = 0; col < output.cols; col += kStrip) {
        const std::ptrdiff_t at = std::ptrdiff_t{col} * problem.strip_depth + std::ptrdiff_t{k} * kStrip;
        std::ptrdiff_t next = at + std::ptrdiff_t{kStrip} * problem.strip_depth;
        if (col + kStrip >= output.cols) {
          // After the last piece comes this operand again, or the panel that follows it in memory.
          next = k + piece < depth ? (k + piece) * kStrip : bottom < output.rows ? 0 : next - k * kStrip;
        }
        Prefetch prefetch(problem.right, next, bottom - top);
        for (int row = top; row < bottom; row += kMicroRows, prefetch.advance(piece)) {
          const int height = std::min(kMicroRows, bottom - row);
          const MicroOutput tile{output.row(row) + col, output.pitch, k == 0 ? problem.write : Write::add};
          write_micro_tile(tile, height, output.cols - col, [&](const MicroOutput& to) HWY_ATTR {
            kByHeight[height - 1]({problem.left + std::ptrdiff_t{row} * depth + k, depth, problem.right + at, prefetch,
                                   std::min(piece, depth - k), to.data, to.pitch, to.write});
          });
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

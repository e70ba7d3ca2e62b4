#include "kernels/cpu/simd/int8_gemm.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/int8_gemm.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/micro_kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nmt::kernels::cpu::HWY_NAMESPACE {

using Integers = hn::RebindToSigned<Full>;
using Sums = hn::Vec<Integers>;

// Adds the four products of each lane's bytes. Highway 1.0 has no such operation, nor a target for these extensions.
template <bool kDotInstruction>
HWY_INLINE Sums add_products(Sums left, Sums right, Sums sum) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
  if constexpr (!kDotInstruction) {
    // The constant stays in memory, since AVX2 has no register to spare.
    alignas(64) static constexpr auto kOnes = [] {
      std::array<std::int16_t, std::size_t{2} * kLanes> ones{};
      ones.fill(1);
      return ones;
    }();
    Sums products;
    asm("vpmaddubsw %3, %2, %1\n vpmaddwd %4, %1, %1\n vpaddd %1, %0, %0"
        : "+v"(sum.raw), "=&v"(products.raw)
        : "v"(left.raw), "v"(right.raw), "m"(*reinterpret_cast<const decltype(sum.raw)*>(kOnes.data())));
  } else if constexpr (kLanes == 16) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(left.raw), "v"(right.raw));
  } else {
    asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum.raw) : "x"(left.raw), "x"(right.raw));
  }
#elif HWY_ARCH_X86_64 && HWY_TARGET == HWY_SSE4
  sum.raw = _mm_add_epi32(sum.raw, _mm_madd_epi16(_mm_maddubs_epi16(left.raw, right.raw), _mm_set1_epi16(1)));
#elif HWY_ARCH_ARM_A64 && HWY_TARGET < HWY_EMU128  // Every NEON target is meant, as the build leaves SVE out.
  if constexpr (kDotInstruction) {
    asm(".arch armv8.2-a+crypto+dotprod\n sdot %0.4s, %1.16b, %2.16b" : "+w"(sum.raw) : "w"(left.raw), "w"(right.raw));
  } else {
    const int8x16_t a = vreinterpretq_s8_s32(left.raw);
    const int8x16_t b = vreinterpretq_s8_s32(right.raw);
    sum.raw = vpadalq_s16(sum.raw, vpaddq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)), vmull_high_s8(a, b)));
  }
#else
  const auto byte = [](Sums lanes, int index) { return hn::ShiftRight<24>(hn::ShiftLeftSame(lanes, 8 * index)); };
  for (int i = 0; i < 4; ++i) {
    const Sums factor = kLeftIsUnsigned ? hn::And(byte(left, i), hn::Set(Integers(), 0xFF)) : byte(left, i);
    sum = sum + hn::Mul(factor, byte(right, i));
  }
#endif
  return sum;
}

template <class D>
HWY_INLINE hn::Vec<D> scaled(D d, hn::Vec<hn::RebindToSigned<D>> sums, const Int8Scales& scales, int row, int col) {
  const auto exact = sums + hn::LoadU(hn::RebindToSigned<D>(), scales.corrections + col);
  return hn::ConvertTo(d, exact) * load(d, scales.column_steps + col) * hn::Set(d, scales.row_steps[row]);
}

struct Int8Tile {
  const std::int32_t* left;
  const std::int32_t* right;
  int depth;
  Prefetch prefetch;
  Int8Scales scales;
  float* output;
  std::ptrdiff_t output_pitch;
  Write write;
};

// Integer sums are exact, and a strip is a quarter of the size that it has in fp32, so one call covers the whole depth.
template <bool kDotInstruction, int kHeight>
HWY_NOINLINE void int8_micro_kernel(const Int8Tile& tile) {
  const Integers di;
  Sums sums[kHeight][kMicroVectors];  // NOLINT(*-c-arrays): std::array would drop the vectors' attributes
  std::array<const std::int32_t*, kHeight> rows{};
#pragma GCC unroll 6
  for (int r = 0; r < kHeight; ++r) {
    rows[r] = tile.left + std::ptrdiff_t{r} * tile.depth;
#pragma GCC unroll 4
    for (int v = 0; v < kMicroVectors; ++v) {
      sums[r][v] = hn::Zero(di);
      prefetch_to_write(tile.output + r * tile.output_pitch + (v == 0 ? 0 : (v + 1) * kLanes - 1));
    }
  }
  const std::int32_t* right = tile.right;
  Prefetch prefetch = tile.prefetch;
  // GCC 12 keeps the sums on the stack if this loop is unrolled.
  for (std::ptrdiff_t k = 0, end = tile.depth; k < end; ++k, right += kStrip) {
    prefetch.fetch();
    prefetch.advance();
    Sums columns[kMicroVectors];  // NOLINT(*-c-arrays)
#pragma GCC unroll 4
    for (int v = 0; v < kMicroVectors; ++v) columns[v] = hn::LoadU(di, right + v * kLanes);
#pragma GCC unroll 6
    for (int r = 0; r < kHeight; ++r) {
      const Sums factor = hn::Set(di, rows[r][k]);
#pragma GCC unroll 4
      for (int v = 0; v < kMicroVectors; ++v)
        sums[r][v] = add_products<kDotInstruction>(factor, columns[v], sums[r][v]);
    }
  }
  const Int8Tile copy = tile;  // The stores below cannot change a copy, so its members stay in registers.
#pragma GCC unroll 6
  for (int r = 0; r < kHeight; ++r) {
#pragma GCC unroll 4
    for (int v = 0; v < kMicroVectors; ++v) {
      put(scaled(Full(), sums[r][v], copy.scales, r, v * kLanes), Full(),
          copy.output + r * copy.output_pitch + v * kLanes, copy.write);
    }
  }
}

template <bool kDot>
void int8_macro_kernel(const Int8Gemm& problem) {
  static constexpr std::array kByHeight{int8_micro_kernel<kDot, 1>, int8_micro_kernel<kDot, 2>,
                                        int8_micro_kernel<kDot, 3>, int8_micro_kernel<kDot, 4>,
                                        int8_micro_kernel<kDot, 5>, int8_micro_kernel<kDot, kMicroRows>};
  const Matrix output = problem.output;
  const int depth = problem.depth;
  const auto* left = reinterpret_cast<const std::int32_t*>(problem.left);
  const auto* row_steps = reinterpret_cast<const float*>(left + std::ptrdiff_t{output.rows} * depth);
  const std::ptrdiff_t strip_lanes = std::ptrdiff_t{problem.strip_depth + 2} * kStrip;
  const int block = equal_blocks(output.rows, problem.block_rows);
  for (int top = 0; top < output.rows; top += block) {
    const int bottom = std::min(top + block, output.rows);
    const auto* right = reinterpret_cast<const std::int32_t*>(problem.right);
    for (int col = 0; col < output.cols; col += kStrip, right += strip_lanes) {
      const std::int32_t* corrections = right + std::ptrdiff_t{problem.strip_depth} * kStrip;
      const auto* column_steps = reinterpret_cast<const float*>(corrections + kStrip);
      Prefetch prefetch(right, strip_lanes, bottom - top);
      for (int row = top; row < bottom; row += kMicroRows, prefetch.advance(depth)) {
        const int height = std::min(kMicroRows, bottom - row);
        write_micro_tile({output.row(row) + col, output.pitch, problem.write}, height, output.cols - col,
                         [&](const MicroOutput& to) HWY_ATTR {
                           kByHeight[height - 1]({left + std::ptrdiff_t{row} * depth,
                                                  right,
                                                  depth,
                                                  prefetch,
                                                  {row_steps + row, corrections, column_steps},
                                                  to.data,
                                                  to.pitch,
                                                  to.write});
                         });
      }
    }
  }
}

void int8_gemm(const Int8Gemm& problem) {
  problem.dot_instruction ? int8_macro_kernel<true>(problem) : int8_macro_kernel<false>(problem);
}

void scale_sums(Matrix sums, const Int8Scales& scales, Matrix output, Write write) {
  for (int r = 0; r < output.rows; ++r) {
    const auto* in = sums.row<std::int32_t>(r);
    float* out = output.row(r);
    for_each_vector(output.cols, [&](auto d, int i) HWY_ATTR {
      put(scaled(d, hn::LoadU(hn::RebindToSigned<decltype(d)>(), in + i), scales, r, i), d, out + i, write);
    });
  }
}

template <bool kDotInstruction>
HWY_NOINLINE double repeat_products() {
  constexpr int kChains = kMicroRows * kMicroVectors;
  constexpr int kRounds = 20'000;
  volatile int unknown = 1;  // The compiler must neither work the sums out nor drop them.
  Sums sums[kChains];        // NOLINT(*-c-arrays): std::array would drop the vectors' attributes
  for (Sums& sum : sums) sum = hn::Set(Integers(), unknown);
  const Sums factor = hn::Set(Integers(), unknown);
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 24
    for (int i = 0; i < kChains; ++i) {  // NOLINT(*-loop-convert): it must unroll
      sums[i] = add_products<kDotInstruction>(factor, factor, sums[i]);
    }
  }
  for (const Sums& sum : sums) unknown = hn::GetLane(sum);
  return 2.0 * 4 * kLanes * kChains * kRounds;
}

double run_int8_loop(bool dot_instruction) {
  return dot_instruction ? repeat_products<true>() : repeat_products<false>();
}

}  // namespace nmt::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nmt::kernels::cpu {

HWY_EXPORT(int8_gemm);
void int8_gemm(const Int8Gemm& problem) { HWY_DYNAMIC_DISPATCH(int8_gemm)(problem); }

HWY_EXPORT(scale_sums);
void scale_sums(Matrix sums, const Int8Scales& scales, Matrix output, Write write) {
  HWY_DYNAMIC_DISPATCH(scale_sums)(sums, scales, output, write);
}

HWY_EXPORT(run_int8_loop);
double run_int8_loop(bool dot_instruction) { return HWY_DYNAMIC_DISPATCH(run_int8_loop)(dot_instruction); }

}  // namespace nmt::kernels::cpu
#endif

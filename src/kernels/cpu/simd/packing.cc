#include "kernels/cpu/simd/packing.h"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/packing.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nmt::kernels::cpu::HWY_NAMESPACE {

// The square has a vector for each row. Sorting its lanes into even and odd ones, once per bit of a lane's index,
// transposes it.
template <class D>
HWY_INLINE void transpose_square(D d, const float* in, std::ptrdiff_t in_pitch, float* out, std::ptrdiff_t out_pitch) {
  constexpr int kSide = static_cast<int>(hn::MaxLanes(D()));
  hn::Vec<D> rows[kSide];  // NOLINT(*-c-arrays): std::array would drop the vectors' attributes
#pragma GCC unroll 16
  for (int r = 0; r < kSide; ++r) rows[r] = hn::LoadU(d, in + r * in_pitch);
#if HWY_TARGET != HWY_SCALAR
  if constexpr (kSide > 1) {
#pragma GCC unroll 4
    for (int bit = 1; bit < kSide; bit *= 2) {
#pragma GCC unroll 16
      for (int r = 0; r < kSide; ++r) {
        if ((r & bit) != 0) continue;
        const auto even = hn::ConcatEven(d, rows[r + bit], rows[r]);
        rows[r + bit] = hn::ConcatOdd(d, rows[r + bit], rows[r]);
        rows[r] = even;
      }
    }
  }
#endif
#pragma GCC unroll 16
  for (int r = 0; r < kSide; ++r) hn::StoreU(rows[r], d, out + r * out_pitch);
}

// The last squares overlap their neighbours, so the edges need no other code.
template <class D>
HWY_INLINE void transpose_by_squares(D d, Matrix source, Matrix destination) {
  constexpr int kSide = static_cast<int>(hn::MaxLanes(D()));
  for (int i = 0; i < source.rows; i += kSide) {
    for (int j = 0; j < source.cols; j += kSide) {
      const int r = std::min(i, source.rows - kSide);
      const int c = std::min(j, source.cols - kSide);
      transpose_square(d, source.row(r) + c, source.pitch, destination.row(c) + r, destination.pitch);
    }
  }
}

void transpose(Matrix source, Matrix destination) {
  const int shorter_side = std::min(source.rows, source.cols);
  if (shorter_side >= kLanes) {
    transpose_by_squares(Full(), source, destination);
  } else if (shorter_side >= 4) {
    transpose_by_squares(hn::CappedTag<float, 4>(), source, destination);
  } else {
    transpose_by_squares(hn::CappedTag<float, 1>(), source, destination);
  }
}

void round_to_bf16(Matrix source, Matrix destination) {
  const RowPrefetcher prefetch(source);
  for (int r = 0; r < source.rows; ++r) {
    const float* in = source.row(r);
    if (destination.element_bytes == sizeof(float)) {
      float* out = destination.row(r);
      for_each_vector(source.cols, [&](auto d, int i) HWY_ATTR {
        store(hn::BitCast(d, rounded_bits(d, load(d, in + i))), d, out + i);
      });
    } else {
      auto* out = destination.row<std::uint16_t>(r);
      for_each_vector(source.cols, [&](auto d, int i) HWY_ATTR {
        prefetch(in + i);
        store(load(d, in + i), d, out + i);
      });
    }
  }
}

void pair_rows(Matrix source, Matrix destination) {
  const RowPrefetcher prefetch(source);
  for (int r = 0; r < source.rows; r += 2) {
    const float* even = source.row(r);
    const float* odd = r + 1 < source.rows ? source.row(r + 1) : nullptr;
    auto* out = destination.row<std::uint32_t>(r / 2);
    for_each_vector(source.cols, [&](auto d, int i) HWY_ATTR {
      prefetch(even + i);
      prefetch(odd != nullptr ? odd + i : even);
      const auto second = odd != nullptr ? load(d, odd + i) : hn::Zero(d);
      const auto pairs = paired_bits(d, load(d, even + i), second);
      hn::StoreU(pairs, hn::RebindToUnsigned<decltype(d)>(), out + i);
    });
  }
}

// Highway has several targets for AVX-512 and for NEON, which differ only in extensions that the kernels find
// themselves.
std::string instruction_set() {
  const std::string name = hwy::TargetName(HWY_TARGET);
  if (name.starts_with("NEON")) return "NEON";
  return name.starts_with("AVX3") ? "AVX-512" : name;
}

}  // namespace nmt::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nmt::kernels::cpu {

HWY_EXPORT(transpose);
void transpose(Matrix source, Matrix destination) { HWY_DYNAMIC_DISPATCH(transpose)(source, destination); }

HWY_EXPORT(round_to_bf16);
void round_to_bf16(Matrix source, Matrix destination) { HWY_DYNAMIC_DISPATCH(round_to_bf16)(source, destination); }

HWY_EXPORT(pair_rows);
void pair_rows(Matrix source, Matrix destination) { HWY_DYNAMIC_DISPATCH(pair_rows)(source, destination); }

HWY_EXPORT(instruction_set);
std::string instruction_set() { return HWY_DYNAMIC_DISPATCH(instruction_set)(); }

}  // namespace nmt::kernels::cpu
#endif

// Helpers for the vector kernels. Highway includes this file once per instruction set, hence the unusual guard.
#if defined(NMT_KERNELS_CPU_SIMD_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef NMT_KERNELS_CPU_SIMD_VECTORS_INL_H
#undef NMT_KERNELS_CPU_SIMD_VECTORS_INL_H
#else
#define NMT_KERNELS_CPU_SIMD_VECTORS_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numbers>

#include "kernels/matrix.h"

HWY_BEFORE_NAMESPACE();
namespace nmt::kernels::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Full = hn::ScalableTag<float>;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(Full()));

// Calls body(tag, i) over [first, count) with full vectors, then with narrower ones, so nothing past the end is read.
template <class Body>
HWY_INLINE void for_each_vector(int first, int count, const Body& body) {
  int i = first;
  for (; i + kLanes <= count; i += kLanes) body(Full(), i);
  if constexpr (kLanes > 4) {
    for (; i + 4 <= count; i += 4) body(hn::CappedTag<float, 4>(), i);
  }
  for (; i < count; ++i) body(hn::CappedTag<float, 1>(), i);
}

template <class Body>
HWY_INLINE void for_each_vector(int count, const Body& body) {
  for_each_vector(0, count, body);
}

// Returns the sum of term(tag, i) over [0, count).
template <class Term>
HWY_INLINE float sum_of(int count, const Term& term) {
  auto even = hn::Zero(Full());
  auto odd = hn::Zero(Full());
  int i = 0;
  for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
    even = even + term(Full(), i);
    odd = odd + term(Full(), i + kLanes);
  }
  if (i + kLanes <= count) {
    even = even + term(Full(), i);
    i += kLanes;
  }
  float total = hn::GetLane(hn::SumOfLanes(Full(), even + odd));
  for_each_vector(i, count, [&](auto d, int j) HWY_ATTR { total += hn::GetLane(hn::SumOfLanes(d, term(d, j))); });
  return total;
}

// Magnitudes sort as these integers do, with NaN on top.
template <class D>
HWY_INLINE auto magnitude_bits(D /*d*/, hn::Vec<D> value) {
  return hn::BitCast(hn::RebindToSigned<D>(), hn::Abs(value));
}

// Returns the largest magnitude of term(tag, i) over [0, count), or NaN if there is one.
template <class Term>
HWY_INLINE float largest_magnitude_of(int count, const Term& term) {
  const hn::RebindToSigned<Full> di;
  auto lanes = hn::Zero(di);
  int i = 0;
  for (; i + kLanes <= count; i += kLanes) lanes = hn::Max(lanes, magnitude_bits(Full(), term(Full(), i)));
  std::int32_t largest = hn::GetLane(hn::MaxOfLanes(di, lanes));
  for_each_vector(i, count, [&](auto d, int j) HWY_ATTR {
    const auto bits = magnitude_bits(d, term(d, j));
    largest = std::max(largest, hn::GetLane(hn::MaxOfLanes(hn::RebindToSigned<decltype(d)>(), bits)));
  });
  return std::bit_cast<float>(largest);
}

HWY_INLINE float dot(const float* a, const float* b, int count) {
  return sum_of(count, [&](auto d, int i) HWY_ATTR { return hn::LoadU(d, a + i) * hn::LoadU(d, b + i); });
}

template <class D>
HWY_INLINE void put(hn::Vec<D> value, D d, float* destination, Write write) {
  hn::StoreU(write == Write::add ? value + hn::LoadU(d, destination) : value, d, destination);
}

// The address is computed as an integer, since it may be past the array. Prefetching it is harmless.
HWY_INLINE const void* bytes_after(const void* now, std::ptrdiff_t bytes) {
  return reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(now) + bytes);  // NOLINT(*-int-to-ptr)
}

// A plain prefetch would share the line with another core's cache, and the store would still have to wait for it. The
// compiler emits PREFETCHW only for a named processor, though all that have AVX2 accept it.
HWY_INLINE void prefetch_to_write(const void* address) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
  asm volatile("prefetchw (%0)" : : "r"(address));
#else
  __builtin_prefetch(address, 1);
#endif
}

// Prefetches what lies a few thousand bytes further down a matrix. The processor's own prefetcher loses track of short
// rows with a long pitch, and stops at every page.
class RowPrefetcher {
 public:
  explicit RowPrefetcher(Matrix matrix)
      : bytes_(matrix.pitch * matrix.element_bytes * std::clamp(1024 / std::max(matrix.cols, 1), 2, 16)) {}

  HWY_INLINE void operator()(const float* now) const { __builtin_prefetch(bytes_after(now, bytes_)); }
  HWY_INLINE void to_write(const float* now) const { prefetch_to_write(bytes_after(now, bytes_)); }

 private:
  std::ptrdiff_t bytes_;
};

// Highway's functions can turn a NaN into a number, which would hide a diverged run.
template <class V>
HWY_INLINE V keep_nan(V input, V result) {
  return hn::IfThenElse(hn::Eq(input, input), result, input);
}

// Computes exp(x) for x <= 80, to about 2 ulp. It runs once for every logit, and with that range it needs half the
// instructions of Highway's. With x = n ln 2 + r, exp(x) = 2^n exp(r).
template <class D>
HWY_INLINE hn::Vec<D> exp_of(D d, hn::Vec<D> x) {
  // Adding this rounds to a whole number, and leaves n + 127, the exponent of 2^n, in the lowest bits.
  const auto shifter = hn::Set(d, 0x1.8p23F + 127);
  const auto shifted = hn::MulAdd(x, hn::Set(d, std::numbers::log2e_v<float>), shifter);
  const auto power = hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<D>(), shifted)));
  const auto n = shifted - shifter;
  // ln 2 is split in two parts, the first so short that its product with n is exact.
  const auto r = hn::NegMulAdd(n, hn::Set(d, 0x1.7f7d1cp-20F), hn::NegMulAdd(n, hn::Set(d, 0x1.62e4p-1F), x));
  auto series = hn::Set(d, 1.0F / 720);
  for (const float term : {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F})
    series = hn::MulAdd(series, r, hn::Set(d, term));
  return hn::IfThenZeroElse(hn::Lt(x, hn::Set(d, -87.0F)), series * power);
}

template <class D>
HWY_INLINE hn::Vec<D> tanh_of(D d, hn::Vec<D> x) {
  return keep_nan(x, hn::Tanh(d, x));
}

template <class D>
HWY_INLINE hn::Vec<D> sigmoid_of(D d, hn::Vec<D> x) {
  const auto one = hn::Set(d, 1.0F);
  return keep_nan(x, one / (one + exp_of(d, hn::Min(hn::Neg(x), hn::Set(d, 80.0F)))));
}

// Rounds to the nearest bf16, ties to even, in the upper half of each lane. Highway 1.0's own conversion truncates.
template <class D>
HWY_INLINE auto rounded_bits(D /*d*/, hn::Vec<D> value) {
  const hn::RebindToUnsigned<D> du;
  const auto bits = hn::BitCast(du, value);
  const auto rounded = bits + hn::Set(du, 0x7FFFU) + hn::And(hn::ShiftRight<16>(bits), hn::Set(du, 1U));
  const auto is_number = hn::RebindMask(du, hn::Eq(value, value));
  return hn::IfThenElse(is_number, hn::And(rounded, hn::Set(du, 0xFFFF0000U)), hn::Set(du, 0x7FC00000U));
}

#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX3
// AVX-512 BF16 does that rounding in one instruction, but Highway 1.0 has no target for it.
HWY_INLINE bool has_avx512_bf16() { return __builtin_cpu_supports("avx512bf16") != 0; }
#endif

// Each lane of `a` and `b` holds two bf16 values, and both products are added. It needs has_avx512_bf16().
HWY_INLINE hn::Vec<Full> bf16_dot_add([[maybe_unused]] hn::Vec<Full> a, [[maybe_unused]] hn::Vec<Full> b,
                                      hn::Vec<Full> sum) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX3
  asm volatile("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
#endif
  return sum;
}

// Each lane holds two bf16 values, `first` in its lower half.
template <class D>
HWY_INLINE hn::Vec<hn::RebindToUnsigned<D>> paired_bits(D d, hn::Vec<D> first, hn::Vec<D> second) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX3
  if constexpr (hn::MaxLanes(D()) == 16) {
    if (has_avx512_bf16()) {
      __m512i halves;  // All of `first` comes before all of `second`.
      asm volatile("vcvtne2ps2bf16 %1, %2, %0" : "=v"(halves) : "v"(first.raw), "v"(second.raw));
      const hn::RebindToUnsigned<D> du;
      const auto order = hn::Mul(hn::Iota(du, 0), hn::Set(du, 0x00010001U)) + hn::Set(du, 16U << 16U);
      return {_mm512_permutexvar_epi16(order.raw, halves)};
    }
  }
#endif
  return hn::Or(hn::ShiftRight<16>(rounded_bits(d, first)), rounded_bits(d, second));
}

// Loads and stores of fp32 and of bf16, which is held as uint16_t.
template <class D>
HWY_INLINE hn::Vec<D> load(D d, const float* source) {
  return hn::LoadU(d, source);
}

template <class D>
HWY_INLINE hn::Vec<D> load(D d, const std::uint16_t* source) {
  const auto halves = hn::LoadU(hn::Rebind<std::uint16_t, D>(), source);
  return hn::BitCast(d, hn::ShiftLeft<16>(hn::PromoteTo(hn::RebindToUnsigned<D>(), halves)));
}

template <class D>
HWY_INLINE void store(hn::Vec<D> value, D d, float* destination) {
  hn::StoreU(value, d, destination);
}

template <class D>
HWY_INLINE void store(hn::Vec<D> value, D d, std::uint16_t* destination) {
  const hn::Rebind<std::uint16_t, D> d16;
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX3
  if constexpr (hn::MaxLanes(D()) == 16) {
    if (has_avx512_bf16()) {
      hn::Vec<decltype(d16)> halves;
      asm volatile("vcvtneps2bf16 %1, %0" : "=v"(halves.raw) : "v"(value.raw));
      hn::StoreU(halves, d16, destination);
      return;
    }
  }
#endif
  const auto low = hn::BitCast(hn::RebindToSigned<D>(), hn::ShiftRight<16>(rounded_bits(d, value)));
  hn::StoreU(hn::DemoteTo(d16, low), d16, destination);
}

}  // namespace nmt::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

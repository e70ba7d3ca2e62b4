#include "kernels/cpu/simd/peak.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/peak.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nmt::kernels::cpu::HWY_NAMESPACE {

// There are enough independent accumulators to hide the FMA units' latency, and few enough to stay in registers.
constexpr int kChains = kLanes == 16 || HWY_ARCH_ARM_A64 != 0 ? 24 : 12;
constexpr int kRounds = 40'000;

template <class Step>
HWY_INLINE double repeat(const Step& step) {
  volatile float unknown = 0.5F;  // The compiler must neither work the sums out nor drop them.
  hn::Vec<Full> sums[kChains];    // NOLINT(*-c-arrays): std::array would drop the vectors' attributes
  for (auto& sum : sums) sum = hn::Set(Full(), unknown);
  const auto factor = hn::Set(Full(), unknown);
  for (int round = 0; round < kRounds; ++round) {
#pragma GCC unroll 24
    for (int i = 0; i < kChains; ++i) sums[i] = step(sums[i], factor);  // NOLINT(*-loop-convert): it must unroll
  }
  for (const auto& sum : sums) unknown = hn::GetLane(sum);
  return 2.0 * kLanes * kChains * kRounds;
}

double run_fma_loop([[maybe_unused]] bool bf16) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX3
  if (bf16 && has_avx512_bf16()) {
    return 2 * repeat([](hn::Vec<Full> sum, hn::Vec<Full> pairs) HWY_ATTR { return bf16_dot_add(pairs, pairs, sum); });
  }
#endif
  return repeat([](hn::Vec<Full> sum, hn::Vec<Full> factor) HWY_ATTR { return hn::MulAdd(sum, factor, factor); });
}

}  // namespace nmt::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nmt::kernels::cpu {

HWY_EXPORT(run_fma_loop);
double run_fma_loop(bool bf16) { return HWY_DYNAMIC_DISPATCH(run_fma_loop)(bf16); }

}  // namespace nmt::kernels::cpu
#endif

#include "kernels/cpu/simd/packing.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/packing.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nmt::kernels::cpu::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR
constexpr int kSquare = 1;

HWY_INLINE void transpose_square(const float* in, std::ptrdiff_t /*in_pitch*/, float* out, std::ptrdiff_t /*out_pitch*/,
                                 Write write) {
  *out = write == Write::add ? *out + *in : *in;
}
#else
constexpr int kSquare = 4;

HWY_INLINE void transpose_square(const float* in, std::ptrdiff_t in_pitch, float* out, std::ptrdiff_t out_pitch,
                                 Write write) {
  const hn::Full128<float> d;
  const auto r0 = hn::LoadU(d, in);
  const auto r1 = hn::LoadU(d, in + in_pitch);
  const auto r2 = hn::LoadU(d, in + 2 * in_pitch);
  const auto r3 = hn::LoadU(d, in + 3 * in_pitch);
  const auto low02 = hn::InterleaveLower(d, r0, r2);
  const auto low13 = hn::InterleaveLower(d, r1, r3);
  const auto high02 = hn::InterleaveUpper(d, r0, r2);
  const auto high13 = hn::InterleaveUpper(d, r1, r3);
  put(hn::InterleaveLower(d, low02, low13), d, out, write);
  put(hn::InterleaveUpper(d, low02, low13), d, out + out_pitch, write);
  put(hn::InterleaveLower(d, high02, high13), d, out + 2 * out_pitch, write);
  put(hn::InterleaveUpper(d, high02, high13), d, out + 3 * out_pitch, write);
}
#endif

void transpose(Matrix source, Matrix destination, Write write) {
  const int square_rows = source.rows / kSquare * kSquare;
  const int square_cols = source.cols / kSquare * kSquare;
  for (int r = 0; r < square_rows; r += kSquare) {
    for (int c = 0; c < square_cols; c += kSquare) {
      transpose_square(source.row(r) + c, source.pitch, destination.row(c) + r, destination.pitch, write);
    }
  }
  for (int r = 0; r < source.rows; ++r) {
    for (int c = r < square_rows ? square_cols : 0; c < source.cols; ++c) {
      float& out = destination.row(c)[r];
      out = write == Write::add ? out + source.row(r)[c] : source.row(r)[c];
    }
  }
}

void round_to_bf16(Matrix source, Matrix destination) {
  for (int r = 0; r < source.rows; ++r) {
    const float* in = source.row(r);
    if (destination.element_bytes == sizeof(float)) {
      float* out = destination.row(r);
      for_each_vector(source.cols, [&](auto d, int i) HWY_ATTR {
        store(hn::BitCast(d, rounded_bits(d, load(d, in + i))), d, out + i);
      });
    } else {
      auto* out = destination.row<std::uint16_t>(r);
      for_each_vector(source.cols, [&](auto d, int i) HWY_ATTR { store(load(d, in + i), d, out + i); });
    }
  }
}

void pair_rows(Matrix source, Matrix destination) {
  for (int r = 0; r < source.rows; r += 2) {
    const float* even = source.row(r);
    const float* odd = source.row(r + 1);
    auto* out = destination.row<std::uint32_t>(r / 2);
    for_each_vector(source.cols, [&](auto d, int i) HWY_ATTR {
      const auto pairs =
          hn::Or(hn::ShiftRight<16>(rounded_bits(d, load(d, even + i))), rounded_bits(d, load(d, odd + i)));
      hn::StoreU(pairs, hn::RebindToUnsigned<decltype(d)>(), out + i);
    });
  }
}

std::string instruction_set() {
  const std::string name = hwy::TargetName(HWY_TARGET);
  return name.starts_with("AVX3") ? "AVX-512" : name;
}

}  // namespace nmt::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nmt::kernels::cpu {

HWY_EXPORT(transpose);
void transpose(Matrix source, Matrix destination, Write write) {
  HWY_DYNAMIC_DISPATCH(transpose)(source, destination, write);
}

HWY_EXPORT(round_to_bf16);
void round_to_bf16(Matrix source, Matrix destination) { HWY_DYNAMIC_DISPATCH(round_to_bf16)(source, destination); }

HWY_EXPORT(pair_rows);
void pair_rows(Matrix source, Matrix destination) { HWY_DYNAMIC_DISPATCH(pair_rows)(source, destination); }

HWY_EXPORT(instruction_set);
std::string instruction_set() { return HWY_DYNAMIC_DISPATCH(instruction_set)(); }

}  // namespace nmt::kernels::cpu
#endif

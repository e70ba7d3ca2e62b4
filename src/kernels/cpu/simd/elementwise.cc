#include "kernels/cpu/simd/elementwise.h"

#include "kernels/random.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/elementwise.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nmt::kernels::cpu::HWY_NAMESPACE {

void copy_rows(Matrix source, Matrix output, Write write) {
  const RowPrefetcher prefetch_source(source);
  const RowPrefetcher prefetch_output(output);
  for (int r = 0; r < source.rows; ++r) {
    const float* in = source.row(r);
    float* out = output.row(r);
    for_each_vector(source.cols, [&](auto d, int i) HWY_ATTR {
      prefetch_source(in + i);
      prefetch_output.to_write(out + i);
      put(load(d, in + i), d, out + i, write);
    });
  }
}

// No prefetcher of the processor can guess the next rows, which often lie in another core's cache.
void copy_picked_rows(Matrix source, Indices rows, Matrix output, Write write) {
  const int ahead = std::clamp(1024 / std::max(output.cols, 1), 1, 8);
  for (int r = 0; r < rows.size; ++r) {
    float* out = output.row(r);
    if (rows.data[r] == kNoIndex) {
      if (write == Write::overwrite) std::fill_n(out, output.cols, 0.0F);
      continue;
    }
    const float* in = source.row(rows.data[r]);
    const int next = std::min(r + ahead, rows.size - 1);
    const float* next_in = rows.data[next] == kNoIndex ? in : source.row(rows.data[next]);
    const float* next_out = output.row(next);
    for_each_vector(output.cols, [&](auto d, int i) HWY_ATTR {
      __builtin_prefetch(next_in + i);
      prefetch_to_write(next_out + i);
      put(load(d, in + i), d, out + i, write);
    });
  }
}

void lerp_rows(Matrix source, float weight, Matrix output) {
  for (int r = 0; r < source.rows; ++r) {
    const float* in = source.row(r);
    float* out = output.row(r);
    for_each_vector(source.cols, [&](auto d, int i) HWY_ATTR {
      const auto old = load(d, out + i);
      store(hn::MulAdd(hn::Set(d, weight), load(d, in + i) - old, old), d, out + i);
    });
  }
}

void add_scaled_rows(Matrix source, float factor, Matrix output) {
  for (int r = 0; r < source.rows; ++r) {
    const float* in = source.row(r);
    float* out = output.row(r);
    for_each_vector(source.cols, [&](auto d, int i) HWY_ATTR {
      store(hn::MulAdd(hn::Set(d, factor), load(d, in + i), load(d, out + i)), d, out + i);
    });
  }
}

void column_sums(Matrix source, Matrix output, Write write) {
  const RowPrefetcher prefetch(source);
  float* out = output.row(0);
  for (int r = 0; r < source.rows; ++r, write = Write::add) {
    const float* in = source.row(r);
    for_each_vector(source.cols, [&](auto d, int i) HWY_ATTR {
      prefetch(in + i);
      put(load(d, in + i), d, out + i, write);
    });
  }
}

// Computes dropout_draw for a vector of units, from `first` on.
template <class D>
HWY_INLINE auto draws(D /*d*/, std::uint32_t stream, int first) {
  const hn::RebindToUnsigned<D> du;
  auto x = hn::Set(du, stream + static_cast<std::uint32_t>(first) * kMixStride) +
           hn::Mul(hn::Iota(du, 0), hn::Set(du, kMixStride));
  x = hn::Mul(hn::Xor(x, hn::ShiftRight<16>(x)), hn::Set(du, kMixFirst));
  x = hn::Mul(hn::Xor(x, hn::ShiftRight<13>(x)), hn::Set(du, kMixSecond));
  x = hn::Xor(x, hn::ShiftRight<16>(x));
  return hn::BitCast(hn::RebindToSigned<D>(), hn::ShiftRight<32 - kDropoutBits>(x));
}

void apply_dropout(Matrix input, const Dropout& mask, Matrix output, Write write) {
  const auto scale = static_cast<float>(1 / (1 - mask.rate));
  const std::int32_t threshold = dropout_threshold(mask.rate);
  const RowPrefetcher prefetch_input(input);
  const RowPrefetcher prefetch_output(output);
  for (int r = 0; r < input.rows; ++r) {
    const std::uint32_t stream = dropout_stream(mask.keys.data[r], mask.id);
    const float* in = input.row(r);
    float* out = output.row(r);
    for_each_vector(input.cols, [&](auto d, int i) HWY_ATTR {
      prefetch_input(in + i);
      prefetch_output.to_write(out + i);
      const auto dropped = hn::Lt(draws(d, stream, i), hn::Set(hn::RebindToSigned<decltype(d)>(), threshold));
      put(hn::IfThenZeroElse(hn::RebindMask(d, dropped), load(d, in + i) * hn::Set(d, scale)), d, out + i, write);
    });
  }
}

void apply_tanh(Matrix values) {
  for (int r = 0; r < values.rows; ++r) {
    float* row = values.row(r);
    for_each_vector(values.cols, [&](auto d, int i) HWY_ATTR { store(tanh_of(d, load(d, row + i)), d, row + i); });
  }
}

void apply_tanh_derivative(Matrix output, Matrix gradient) {
  for (int r = 0; r < output.rows; ++r) {
    const float* y = output.row(r);
    float* dy = gradient.row(r);
    for_each_vector(output.cols, [&](auto d, int i) HWY_ATTR {
      const auto value = load(d, y + i);
      store(load(d, dy + i) * hn::NegMulAdd(value, value, hn::Set(d, 1.0F)), d, dy + i);
    });
  }
}

}  // namespace nmt::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nmt::kernels::cpu {

HWY_EXPORT(copy_rows);
void copy_rows(Matrix source, Matrix output, Write write) { HWY_DYNAMIC_DISPATCH(copy_rows)(source, output, write); }

HWY_EXPORT(copy_picked_rows);
void copy_picked_rows(Matrix source, Indices rows, Matrix output, Write write) {
  HWY_DYNAMIC_DISPATCH(copy_picked_rows)(source, rows, output, write);
}

HWY_EXPORT(lerp_rows);
void lerp_rows(Matrix source, float weight, Matrix output) { HWY_DYNAMIC_DISPATCH(lerp_rows)(source, weight, output); }

HWY_EXPORT(add_scaled_rows);
void add_scaled_rows(Matrix source, float factor, Matrix output) {
  HWY_DYNAMIC_DISPATCH(add_scaled_rows)(source, factor, output);
}

HWY_EXPORT(column_sums);
void column_sums(Matrix source, Matrix output, Write write) {
  HWY_DYNAMIC_DISPATCH(column_sums)(source, output, write);
}

HWY_EXPORT(apply_dropout);
void apply_dropout(Matrix input, const Dropout& mask, Matrix output, Write write) {
  HWY_DYNAMIC_DISPATCH(apply_dropout)(input, mask, output, write);
}

HWY_EXPORT(apply_tanh);
void apply_tanh(Matrix values) { HWY_DYNAMIC_DISPATCH(apply_tanh)(values); }

HWY_EXPORT(apply_tanh_derivative);
void apply_tanh_derivative(Matrix output, Matrix gradient) {
  HWY_DYNAMIC_DISPATCH(apply_tanh_derivative)(output, gradient);
}

}  // namespace nmt::kernels::cpu
#endif

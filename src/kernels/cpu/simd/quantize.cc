#include "kernels/cpu/simd/quantize.h"

#include <array>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/quantize.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nmt::kernels::cpu::HWY_NAMESPACE {

void largest_of_rows(Matrix source, float* largest) {
  const RowPrefetcher prefetch(source);
  for (int r = 0; r < source.rows; ++r) {
    const float* in = source.row(r);
    largest[r] = largest_magnitude_of(source.cols, [&](auto d, int i) HWY_ATTR {
      prefetch(in + i);
      return load(d, in + i);
    });
  }
}

void largest_of_columns(Matrix source, float* largest) {
  const RowPrefetcher prefetch(source);
  std::fill_n(largest, source.cols, 0.0F);
  for (int r = 0; r < source.rows; r += 2) {
    const float* first = source.row(r);
    const float* second = source.row(std::min(r + 1, source.rows - 1));
    for_each_vector(source.cols, [&](auto d, int i) HWY_ATTR {
      prefetch(first + i);
      prefetch(second + i);
      const auto bits = hn::Max(magnitude_bits(d, load(d, first + i)), magnitude_bits(d, load(d, second + i)));
      store(hn::BitCast(d, hn::Max(bits, magnitude_bits(d, load(d, largest + i)))), d, largest + i);
    });
  }
}

// Computes Grid::round plus an offset, in the low byte of each lane. Adding 1.5 * 2^23 leaves the nearest integer in a
// float's low bits, and what it adds above them falls outside that byte. The build keeps this product and sum unfused.
template <class D, class Bits>
HWY_INLINE Bits rounded_byte(D d, hn::Vec<D> value, hn::Vec<D> factor, Bits draw, int offset) {
  const hn::RebindToUnsigned<D> du;
  constexpr std::uint32_t kByteOfShifter = 0x80;  // This is bit 22 of the shifter, after the shift.
  const auto shifter = hn::Set(d, 0x1.8p23F);
  const auto bias = hn::Set(du, (static_cast<std::uint32_t>(offset) + kByteOfShifter) << Grid::kFractionBits);
  const auto fixed = hn::BitCast(du, value * factor + shifter) + bias;
  return hn::And(hn::ShiftRight<Grid::kFractionBits>(fixed + hn::ShiftRight<32 - Grid::kFractionBits>(draw)),
                 hn::Set(du, 0xFFU));
}

void quantize_rows(Matrix source, const Lines& lines, Matrix lanes) {
  const int offset = lines.offset;
  for (int r = 0; r < source.rows; ++r) {
    const Grid grid(lines.largest[r], lines.rounding);
    const std::uint32_t start = grid.start + static_cast<std::uint32_t>(lines.first_index) * grid.stride;
    const float* in = source.row(r);
    auto* out = reinterpret_cast<std::uint8_t*>(lanes.row(r));
    for_each_vector(source.cols, [&](auto d, int i) HWY_ATTR {
      const hn::RebindToUnsigned<decltype(d)> du;
      const hn::Rebind<std::uint8_t, decltype(d)> d8;
      const auto draws = hn::Mul(hn::Iota(du, 0), hn::Set(du, grid.stride)) +
                         hn::Set(du, start + static_cast<std::uint32_t>(i) * grid.stride);
      const auto bytes = rounded_byte(d, load(d, in + i), hn::Set(d, grid.factor), draws, offset);
      hn::StoreU(hn::TruncateTo(d8, bytes), d8, out + i);
    });
    std::memset(out + source.cols, 0, round_up(source.cols, 4) - source.cols);
  }
}

// The grids of this many columns are worked out at a time.
constexpr int kGridColumns = 512;

HWY_INLINE void quantize_column_group(Matrix source, const Lines& lines, Matrix lanes) {
  std::array<float, kGridColumns> factors;         // NOLINT(*-member-init): filled before use
  std::array<std::uint32_t, kGridColumns> starts;  // NOLINT(*-member-init)
  for (int c = 0; c < source.cols; ++c) {
    const Grid grid(lines.largest[c], lines.rounding);
    factors[c] = grid.factor;
    starts[c] = grid.start;
  }
  const std::uint32_t stride = Grid(0, lines.rounding).stride;
  const int offset = lines.offset;
  const RowPrefetcher prefetch(source);
  for (int r = 0; r < source.rows; r += 4) {
    const int height = std::min(4, source.rows - r);
    const std::uint32_t real_bytes = ~0U >> (32 - 8 * height);
    const std::array in{source.row(r), source.row(r + std::min(1, height - 1)), source.row(r + std::min(2, height - 1)),
                        source.row(r + height - 1)};
    const std::uint32_t advance = static_cast<std::uint32_t>(lines.first_index + r) * stride;
    auto* out = lanes.row<std::uint32_t>(r / 4);
    for_each_vector(source.cols, [&](auto d, int i) HWY_ATTR {
      const hn::RebindToUnsigned<decltype(d)> du;
      const auto byte = [&](std::uint32_t row) HWY_ATTR {
        const auto draws = hn::LoadU(du, &starts[i]) + hn::Set(du, advance + row * stride);
        prefetch(in[row] + i);
        return rounded_byte(d, load(d, in[row] + i), load(d, &factors[i]), draws, offset);
      };
      const auto joined = hn::Or(hn::Or(byte(0), hn::ShiftLeft<8>(byte(1))),
                                 hn::Or(hn::ShiftLeft<16>(byte(2)), hn::ShiftLeft<24>(byte(3))));
      hn::StoreU(hn::And(joined, hn::Set(du, real_bytes)), du, out + i);
    });
  }
}

void quantize_columns(Matrix source, const Lines& lines, Matrix lanes) {
  for (int first = 0; first < source.cols; first += kGridColumns) {
    const int width = std::min(kGridColumns, source.cols - first);
    quantize_column_group(source.columns(first, width),
                          {lines.rounding, lines.largest + first, lines.first_index, lines.offset},
                          lanes.columns(first, width));
  }
}

void sum_byte_columns(Matrix lanes, int factor, std::int32_t* sums) {
  for_each_vector(lanes.cols, [&](auto d, int i) HWY_ATTR {
    const hn::RebindToSigned<decltype(d)> di;
    auto total = hn::Zero(di);
    for (int r = 0; r < lanes.rows; ++r) {
      const auto lane = hn::LoadU(di, lanes.row<std::int32_t>(r) + i);
      total = total + (hn::ShiftRight<24>(lane) + hn::ShiftRight<24>(hn::ShiftLeft<8>(lane))) +
              (hn::ShiftRight<24>(hn::ShiftLeft<16>(lane)) + hn::ShiftRight<24>(hn::ShiftLeft<24>(lane)));
    }
    hn::StoreU(hn::Mul(total, hn::Set(di, factor)), di, sums + i);
  });
}

void dequantize(Matrix source, Matrix output, Write write) {
  for (int r = 0; r < source.rows; ++r) {
    const auto* in = source.row<std::int8_t>(r);
    const float step = Grid(source.row_largest[r], {}).step;
    float* out = output.row(r);
    for_each_vector(source.cols, [&](auto d, int i) HWY_ATTR {
      const auto bytes = hn::LoadU(hn::Rebind<std::int8_t, decltype(d)>(), in + i);
      const auto values = hn::ConvertTo(d, hn::PromoteTo(hn::RebindToSigned<decltype(d)>(), bytes));
      put(values * hn::Set(d, step), d, out + i, write);
    });
  }
}

}  // namespace nmt::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nmt::kernels::cpu {

HWY_EXPORT(largest_of_rows);
void largest_of_rows(Matrix source, float* largest) { HWY_DYNAMIC_DISPATCH(largest_of_rows)(source, largest); }

HWY_EXPORT(largest_of_columns);
void largest_of_columns(Matrix source, float* largest) { HWY_DYNAMIC_DISPATCH(largest_of_columns)(source, largest); }

HWY_EXPORT(quantize_rows);
void quantize_rows(Matrix source, const Lines& lines, Matrix lanes) {
  HWY_DYNAMIC_DISPATCH(quantize_rows)(source, lines, lanes);
}

HWY_EXPORT(quantize_columns);
void quantize_columns(Matrix source, const Lines& lines, Matrix lanes) {
  HWY_DYNAMIC_DISPATCH(quantize_columns)(source, lines, lanes);
}

HWY_EXPORT(sum_byte_columns);
void sum_byte_columns(Matrix lanes, int factor, std::int32_t* sums) {
  HWY_DYNAMIC_DISPATCH(sum_byte_columns)(lanes, factor, sums);
}

HWY_EXPORT(dequantize);
void dequantize(Matrix source, Matrix output, Write write) { HWY_DYNAMIC_DISPATCH(dequantize)(source, output, write); }

}  // namespace nmt::kernels::cpu
#endif

#include "kernels/cpu/simd/sparse.h"

#include <algorithm>
#include <array>
#include <bit>

#include "kernels/sparse_gradient.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/sparse.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nmt::kernels::cpu::HWY_NAMESPACE {

// Returns a bit for each of up to 64 tokens that keeps the word. Few do, so one branch then serves them all.
template <typename Stored>
HWY_INLINE std::uint64_t keeping_tokens(const Stored* exponentials, const float* factors, const std::uint32_t* streams,
                                        int tokens, int word) {
  constexpr int kPrefetchedValues = 2048;
  std::uint64_t kept = 0;
  for_each_vector(tokens, [&](auto d, int i) HWY_ATTR {
    const hn::RebindToUnsigned<decltype(d)> du;
    __builtin_prefetch(bytes_after(exponentials + i, kPrefetchedValues * sizeof(Stored)));
    const auto draws = hn::LoadU(du, streams + i) + hn::Set(du, static_cast<std::uint32_t>(word) * kMixStride);
    const auto steps = hn::ConvertTo(d, hn::BitCast(hn::RebindToSigned<decltype(d)>(), hn::ShiftRight<1>(draws)));
    const auto keeps =
        hn::Gt(load(d, exponentials + i) * load(d, factors + i), steps * hn::Set(d, kSparseThresholdStep));
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(d, keeps, bits.data());
    kept |= (bits[0] | std::uint64_t{bits[1]} << 8U) << static_cast<unsigned>(i);
  });
  return kept;
}

template <typename Stored>
HWY_INLINE void select_entries_as(const ProbabilityTile tile, std::vector<SparseEntry>& entries) {
  const hn::CappedTag<float, 1> single;
  for (int row = 0; row < tile.exponentials.rows; ++row) {
    const Stored* exponentials = tile.exponentials.row<Stored>(row);
    const int word = tile.first_word + row;
    for (int first = 0; first < tile.exponentials.cols; first += 64) {
      std::uint64_t kept = keeping_tokens(exponentials + first, tile.factors + first, tile.streams + first,
                                          std::min(64, tile.exponentials.cols - first), word);
      for (; kept != 0; kept &= kept - 1) {
        const int token = first + std::countr_zero(kept);
        const float probability = hn::GetLane(load(single, exponentials + token)) * tile.factors[token];
        entries.push_back({word, tile.first_token + token, std::max(probability, kSmallestSparseEntry)});
      }
    }
  }
}

void select_entries(const ProbabilityTile& tile, std::vector<SparseEntry>& entries) {
  if (tile.exponentials.element_bytes == sizeof(float)) return select_entries_as<float>(tile, entries);
  select_entries_as<std::uint16_t>(tile, entries);
}

// Adds the first kRows terms, and meanwhile prefetches the next ones, which lie anywhere in memory.
template <std::size_t kRows>
HWY_INLINE void sum_group(std::span<const WeightedRow>& terms, float* output, int size, Write& write) {
  std::array<WeightedRow, kRows> group{};
  std::array<const float*, kRows> next{};
  for (std::size_t k = 0; k < kRows; ++k) {
    group[k] = terms[k];
    next[k] = terms[std::min(kRows + k, terms.size() - 1)].row;
  }
  for_each_vector(size, [&, adds = write == Write::add](auto d, int i) HWY_ATTR {
    auto sum = adds ? load(d, output + i) : hn::Zero(d);
#pragma GCC unroll 4
    for (std::size_t k = 0; k < kRows; ++k) {
      __builtin_prefetch(next[k] + i);
      sum = hn::MulAdd(hn::Set(d, group[k].weight), load(d, group[k].row + i), sum);
    }
    store(sum, d, output + i);
  });
  terms = terms.subspan(kRows);
  write = Write::add;
}

void sum_weighted_rows(std::span<const WeightedRow> terms, float* output, int size, Write write) {
  while (terms.size() >= 4) sum_group<4>(terms, output, size, write);
  if (terms.size() >= 2) sum_group<2>(terms, output, size, write);
  if (!terms.empty()) sum_group<1>(terms, output, size, write);
  if (write == Write::overwrite) std::fill_n(output, size, 0.0F);
}

}  // namespace nmt::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nmt::kernels::cpu {

HWY_EXPORT(select_entries);
void select_entries(const ProbabilityTile& tile, std::vector<SparseEntry>& entries) {
  HWY_DYNAMIC_DISPATCH(select_entries)(tile, entries);
}

HWY_EXPORT(sum_weighted_rows);
void sum_weighted_rows(std::span<const WeightedRow> terms, float* output, int size, Write write) {
  HWY_DYNAMIC_DISPATCH(sum_weighted_rows)(terms, output, size, write);
}

}  // namespace nmt::kernels::cpu
#endif

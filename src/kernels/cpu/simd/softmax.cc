#include "kernels/cpu/simd/softmax.h"

#include <algorithm>
#include <cmath>

#include "kernels/quantization.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/softmax.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nmt::kernels::cpu::HWY_NAMESPACE {

template <typename Stored>
HWY_INLINE void exponentiate_tile_as(Matrix logits, const float* bias, const float* smoothing_weights,
                                     const TileStatistics& statistics, Matrix exponentials) {
  constexpr int kPrefetchedBytes = 4096;
  const int tokens = logits.cols;
  float* maxima = statistics.maximum;
  float* exponential_sums = statistics.exponential_sum;
  float* logit_sums = statistics.logit_sum;
  std::fill_n(maxima, tokens, -INFINITY);
  std::fill_n(exponential_sums, tokens, 0.0F);
  std::fill_n(logit_sums, tokens, 0.0F);
  for (int word = 0; word < logits.rows; ++word) {
    const float* in = logits.row(word);
    const float word_bias = bias[word];
    const float weight = smoothing_weights[word];
    for_each_vector(tokens, [&](auto d, int token) HWY_ATTR {
      const auto logit = load(d, in + token) + hn::Set(d, word_bias);
      store(hn::Max(load(d, maxima + token), logit), d, maxima + token);
      store(hn::MulAdd(logit, hn::Set(d, weight), load(d, logit_sums + token)), d, logit_sums + token);
    });
  }
  for (int word = 0; word < logits.rows; ++word) {
    const float* in = logits.row(word);
    const float word_bias = bias[word];
    auto* out = exponentials.row<Stored>(word);
    for_each_vector(tokens, [&](auto d, int token) HWY_ATTR {
      const auto value = exp_of(d, load(d, in + token) + hn::Set(d, word_bias) - load(d, maxima + token));
      prefetch_to_write(bytes_after(out + token, kPrefetchedBytes));
      put(value, d, exponential_sums + token, Write::add);
      store(value, d, out + token);
    });
  }
}

void exponentiate_tile(Matrix logits, const float* bias, const float* smoothing_weights,
                       const TileStatistics& statistics, Matrix exponentials) {
  if (exponentials.element_bytes == sizeof(float)) {
    exponentiate_tile_as<float>(logits, bias, smoothing_weights, statistics, exponentials);
  } else {
    exponentiate_tile_as<std::uint16_t>(logits, bias, smoothing_weights, statistics, exponentials);
  }
}

void normalise_tiles(Matrix maxima, Matrix exponential_sums, float* log_sums) {
  for_each_vector(maxima.cols, [&](auto d, int token) HWY_ATTR {
    auto maximum = hn::Set(d, -INFINITY);
    for (int tile = 0; tile < maxima.rows; ++tile) maximum = hn::Max(maximum, load(d, maxima.row(tile) + token));
    auto total = hn::Zero(d);
    for (int tile = 0; tile < maxima.rows; ++tile) {
      const auto factor = exp_of(d, load(d, maxima.row(tile) + token) - maximum);
      total = hn::MulAdd(factor, load(d, exponential_sums.row(tile) + token), total);
      store(factor, d, maxima.row(tile) + token);
    }
    for (int tile = 0; tile < maxima.rows; ++tile) {
      store(load(d, maxima.row(tile) + token) / total, d, maxima.row(tile) + token);
    }
    store(maximum + keep_nan(total, hn::Log(d, total)), d, log_sums + token);
  });
}

template <class D, typename Stored>
HWY_INLINE hn::Vec<D> logit_gradient(D d, const Stored* exponentials, const float* factors, const float* smoothing,
                                     float weight) {
  return hn::MulSub(load(d, exponentials), load(d, factors), load(d, smoothing) * hn::Set(d, weight));
}

template <typename Stored>
HWY_INLINE void tile_gradient_as(Matrix exponentials, const float* factors, const float* smoothing,
                                 const float* smoothing_weights, Matrix gradient, float* row_sums) {
  for (int word = 0; word < gradient.rows; ++word) {
    const Stored* in = exponentials.row<Stored>(word);
    float* out = gradient.row(word);
    const float weight = smoothing_weights[word];
    row_sums[word] += sum_of(gradient.cols, [&](auto d, int token) HWY_ATTR {
      const auto value = logit_gradient(d, in + token, factors + token, smoothing + token, weight);
      store(value, d, out + token);
      return value;
    });
  }
}

void tile_gradient(Matrix exponentials, const float* factors, const float* smoothing, const float* smoothing_weights,
                   Matrix gradient, float* row_sums) {
  if (exponentials.element_bytes == sizeof(float)) {
    tile_gradient_as<float>(exponentials, factors, smoothing, smoothing_weights, gradient, row_sums);
  } else {
    tile_gradient_as<std::uint16_t>(exponentials, factors, smoothing, smoothing_weights, gradient, row_sums);
  }
}

void measure_tile_gradient(Matrix exponentials, const float* factors, const float* smoothing,
                           const float* smoothing_weights, float* largest) {
  for (int word = 0; word < exponentials.rows; ++word) {
    const auto* in = exponentials.row<std::uint16_t>(word);
    const float weight = smoothing_weights[word];
    largest[word] =
        larger_magnitude(largest[word], largest_magnitude_of(exponentials.cols, [&](auto d, int token) HWY_ATTR {
                           return logit_gradient(d, in + token, factors + token, smoothing + token, weight);
                         }));
  }
}

void ensemble_log_softmax_rows(Matrix logits, const float* bias, Matrix total, Write write) {
  for (int r = 0; r < logits.rows; ++r) {
    float* scores = logits.row(r);
    float* mixed = total.row(r);
    auto maxima = hn::Set(Full(), -INFINITY);
    for_each_vector(logits.cols, [&](auto d, int i) HWY_ATTR { put(load(d, bias + i), d, scores + i, Write::add); });
    int word = 0;
    for (; word + kLanes <= logits.cols; word += kLanes) maxima = hn::Max(maxima, load(Full(), scores + word));
    float largest = hn::GetLane(hn::MaxOfLanes(Full(), maxima));
    for (; word < logits.cols; ++word) largest = std::max(largest, scores[word]);
    const float log_sum = largest + std::log(sum_of(logits.cols, [&](auto d, int i) HWY_ATTR {
                            return exp_of(d, load(d, scores + i) - hn::Set(d, largest));
                          }));
    for_each_vector(logits.cols, [&](auto d, int i) HWY_ATTR {
      auto log_prob = load(d, scores + i) - hn::Set(d, log_sum);
      if (write == Write::add) {
        const auto before = load(d, mixed + i);
        const auto lesser = exp_of(d, hn::Neg(hn::Abs(log_prob - before)));
        log_prob = hn::Max(log_prob, before) + keep_nan(lesser, hn::Log1p(d, lesser));
      }
      store(log_prob, d, mixed + i);
    });
  }
}

// Fills `best` with the top `count` words of [first, end), best first.
HWY_INLINE void select_top_k(const float* scores, int first, int end, std::int32_t* best, int count) {
  const auto insert = [&](int word, int at) {
    for (; at > 0 && scores[best[at - 1]] < scores[word]; --at) best[at] = best[at - 1];
    best[at] = word;
  };
  for (int k = 0; k < count; ++k) insert(first + k, k);
  if (count == 0) return;
  for_each_vector(first + count, end, [&](auto d, int i) HWY_ATTR {
    if (hn::AllFalse(d, hn::Gt(load(d, scores + i), hn::Set(d, scores[best[count - 1]])))) return;
    for (int word = i; word < i + static_cast<int>(hn::Lanes(d)); ++word) {
      if (scores[word] > scores[best[count - 1]]) insert(word, count - 1);
    }
  });
}

void top_k_rows(const TopK& search, Range rows) {
  const int words = search.logits.cols;
  const int width = search.log_probs.cols;
  const float* bias = search.bias.row(0);
  for (int r = rows.first; r < rows.end(); ++r) {
    float* scores = search.logits.row(r);
    for_each_vector(words, [&](auto d, int i) HWY_ATTR { put(load(d, bias + i), d, scores + i, Write::add); });

    std::int32_t* best = search.words.range(r * width, width).data;
    for (int word = 0; word < search.reserved; ++word) best[word] = word;
    select_top_k(scores, search.reserved, words, best + search.reserved, width - search.reserved);

    float largest = -INFINITY;
    for (int k = 0; k < width; ++k) largest = std::max(largest, scores[best[k]]);
    const auto exponential = [&](auto d, int i)
                                 HWY_ATTR { return exp_of(d, load(d, scores + i) - hn::Set(d, largest)); };
    const float log_sum = search.ranks_only ? 0 : std::log(sum_of(words, exponential));
    for (int k = 0; k < width; ++k) search.log_probs.row(r)[k] = scores[best[k]] - largest - log_sum;
    const int forced = search.forced_log_probs.cols;
    for (int k = 0; k < forced; ++k)
      search.forced_log_probs.row(r)[k] = scores[search.forced.data[r * forced + k]] - largest - log_sum;
  }
}

}  // namespace nmt::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nmt::kernels::cpu {

HWY_EXPORT(exponentiate_tile);
void exponentiate_tile(Matrix logits, const float* bias, const float* smoothing_weights,
                       const TileStatistics& statistics, Matrix exponentials) {
  HWY_DYNAMIC_DISPATCH(exponentiate_tile)(logits, bias, smoothing_weights, statistics, exponentials);
}

HWY_EXPORT(normalise_tiles);
void normalise_tiles(Matrix maxima, Matrix exponential_sums, float* log_sums) {
  HWY_DYNAMIC_DISPATCH(normalise_tiles)(maxima, exponential_sums, log_sums);
}

HWY_EXPORT(tile_gradient);
void tile_gradient(Matrix exponentials, const float* factors, const float* smoothing, const float* smoothing_weights,
                   Matrix gradient, float* row_sums) {
  HWY_DYNAMIC_DISPATCH(tile_gradient)(exponentials, factors, smoothing, smoothing_weights, gradient, row_sums);
}

HWY_EXPORT(measure_tile_gradient);
void measure_tile_gradient(Matrix exponentials, const float* factors, const float* smoothing,
                           const float* smoothing_weights, float* largest) {
  HWY_DYNAMIC_DISPATCH(measure_tile_gradient)(exponentials, factors, smoothing, smoothing_weights, largest);
}

HWY_EXPORT(ensemble_log_softmax_rows);
void ensemble_log_softmax_rows(Matrix logits, const float* bias, Matrix total, Write write) {
  HWY_DYNAMIC_DISPATCH(ensemble_log_softmax_rows)(logits, bias, total, write);
}

HWY_EXPORT(top_k_rows);
void top_k_rows(const TopK& search, Range rows) { HWY_DYNAMIC_DISPATCH(top_k_rows)(search, rows); }

}  // namespace nmt::kernels::cpu
#endif

#include "kernels/cpu/simd/attention.h"

#include <algorithm>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/attention.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nmt::kernels::cpu::HWY_NAMESPACE {

// output = the sum over j < terms of weight * row, where term(j) gives {weight, row}.
template <class Term>
HWY_INLINE void weighted_sum(int terms, const Term& term, float* output, int size, Write write) {
  // Four sums at a time hide the latency of the FMA.
  const Full full;
  int i = 0;
  for (; i + 4 * kLanes <= size; i += 4 * kLanes) {
    auto s0 = hn::Zero(full);
    auto s1 = s0;
    auto s2 = s0;
    auto s3 = s0;
    for (int j = 0; j < terms; ++j) {
      const auto [weight, row] = term(j);
      const auto w = hn::Set(full, weight);
      s0 = hn::MulAdd(w, load(full, row + i), s0);
      s1 = hn::MulAdd(w, load(full, row + (i + kLanes)), s1);
      s2 = hn::MulAdd(w, load(full, row + (i + 2 * kLanes)), s2);
      s3 = hn::MulAdd(w, load(full, row + (i + 3 * kLanes)), s3);
    }
    put(s0, full, output + i, write);
    put(s1, full, output + (i + kLanes), write);
    put(s2, full, output + (i + 2 * kLanes), write);
    put(s3, full, output + (i + 3 * kLanes), write);
  }
  for_each_vector(i, size, [&](auto d, int at) HWY_ATTR {
    auto sum = hn::Zero(d);
    for (int j = 0; j < terms; ++j) {
      const auto [weight, row] = term(j);
      sum = hn::MulAdd(hn::Set(d, weight), load(d, row + at), sum);
    }
    put(sum, d, output + at, write);
  });
}

HWY_INLINE void weighted_sum_rows(const float* weights, Matrix rows, float* output, Write write) {
  weighted_sum(rows.rows, [&](int j) { return std::pair(weights[j], rows.row(j)); }, output, rows.cols, write);
}

HWY_INLINE Matrix span_of(Matrix matrix, Spans spans, int index) {
  return matrix.row_range(spans.first.data[index], spans.length.data[index]);
}

HWY_INLINE int query_at(const AttentionMemory& memory, int index) {
  return memory.order.present() ? memory.order.data[index] : index;
}

// scores[j] = rows[j] . vector, and zero from there to `width`.
HWY_INLINE void score_rows(Matrix rows, const float* vector, float* scores, int width) {
  for (int j = 0; j < rows.rows; ++j) scores[j] = dot(rows.row(j), vector, rows.cols);
  std::fill(scores + rows.rows, scores + width, 0.0F);
}

// scores[j] = scorer . tanh(keys[j] + query), and zero from there to `width`.
HWY_INLINE void score_sums(Matrix keys, const float* query, const float* scorer, float* scores, int width) {
  for (int j = 0; j < keys.rows; ++j) {
    const float* key = keys.row(j);
    scores[j] = sum_of(keys.cols, [&](auto d, int i) HWY_ATTR {
      return load(d, scorer + i) * tanh_of(d, load(d, key + i) + load(d, query + i));
    });
  }
  std::fill(scores + keys.rows, scores + width, 0.0F);
}

// Returns the sum over j of weight * (1 - t^2), and adds that of weight * t to `plain`. term(j) gives {weight, row},
// and t = tanh(row + shared).
template <class D, class Term>
HWY_INLINE hn::Vec<D> tanh_slopes(D d, int terms, const Term& term, const float* shared, int at, hn::Vec<D>& plain) {
  auto slopes = hn::Zero(d);
  for (int j = 0; j < terms; ++j) {
    const auto [weight, row] = term(j);
    const auto t = tanh_of(d, load(d, row + at) + load(d, shared + at));
    slopes = hn::MulAdd(hn::Set(d, weight), hn::NegMulAdd(t, t, hn::Set(d, 1.0F)), slopes);
    plain = hn::MulAdd(hn::Set(d, weight), t, plain);
  }
  return slopes;
}

HWY_INLINE void softmax(float* scores, int count) {
  if (count == 0) return;
  const float largest = *std::max_element(scores, scores + count);
  const float total = sum_of(count, [&](auto d, int j) HWY_ATTR {
    const auto value = exp_of(d, load(d, scores + j) - hn::Set(d, largest));
    store(value, d, scores + j);
    return value;
  });
  for (int j = 0; j < count; ++j) scores[j] /= total;
}

void attention_forward_rows(const AttentionForward& attention, Range rows) {
  const AttentionMemory& memory = attention.memory;
  for (int index = rows.first; index < rows.end(); ++index) {
    const int r = query_at(memory, index);
    float* weights = attention.weights.row(r);
    const Matrix keys = span_of(memory.keys, memory.spans, r);
    if (memory.scorer.present()) {
      score_sums(keys, attention.queries.row(r), memory.scorer.row(0), weights, attention.weights.cols);
    } else {
      score_rows(keys, attention.queries.row(r), weights, attention.weights.cols);
    }
    softmax(weights, memory.spans.length.data[r]);
    weighted_sum_rows(weights, span_of(memory.values, memory.spans, r), attention.activation.row(r), Write::overwrite);
  }
}

void attention_backward_rows(const AttentionBackward& attention, Range rows) {
  const AttentionMemory& memory = attention.memory;
  for (int index = rows.first; index < rows.end(); ++index) {
    const int r = query_at(memory, index);
    const Matrix values = span_of(memory.values, memory.spans, r);
    const float* weights = attention.weights.row(r);
    float* gradient = attention.score_gradient.row(r);
    score_rows(values, attention.sum_gradient.row(r), gradient, attention.score_gradient.cols);
    // The mean is subtracted twice, because its rounding error can outweigh the differences when the source's rows are
    // much alike.
    for (int pass = 0; pass < 2; ++pass) {
      const float mean = dot(weights, gradient, values.rows);
      for (int j = 0; j < values.rows; ++j) gradient[j] -= mean;
    }
    for (int j = 0; j < values.rows; ++j) gradient[j] *= weights[j];
    const Matrix keys = span_of(memory.keys, memory.spans, r);
    if (!memory.scorer.present()) {
      weighted_sum_rows(gradient, keys, attention.query_gradient.row(r), Write::add);
      continue;
    }
    const auto term = [&](int j) { return std::pair(gradient[j], keys.row(j)); };
    for_each_vector(keys.cols, [&](auto d, int i) HWY_ATTR {
      auto of_scorer = hn::Zero(d);
      const auto slopes = tanh_slopes(d, keys.rows, term, attention.queries.row(r), i, of_scorer);
      put(slopes * load(d, memory.scorer.row(0) + i), d, attention.query_gradient.row(r) + i, Write::add);
      store(of_scorer, d, attention.scorer_gradient.row(r) + i);
    });
  }
}

void attention_backward_memory_groups(const AttentionMemoryBackward& pass, Range groups) {
  for (int g = groups.first; g < groups.end(); ++g) {
    const std::int32_t* members = pass.groups.members.data + pass.groups.offsets.data[g];
    const int count = pass.groups.offsets.data[g + 1] - pass.groups.offsets.data[g];
    const Matrix output = span_of(pass.output, pass.spans, g);
    for (int j = 0; j < output.rows; ++j) {
      const auto term = [&](int i) { return std::pair(pass.weights.row(members[i])[j], pass.vectors.row(members[i])); };
      if (!pass.scorer.present()) {
        weighted_sum(count, term, output.row(j), output.cols, Write::overwrite);
        continue;
      }
      for_each_vector(output.cols, [&](auto d, int i) HWY_ATTR {
        auto unused = hn::Zero(d);
        store(tanh_slopes(d, count, term, output.row(j), i, unused) * load(d, pass.scorer.row(0) + i), d,
              output.row(j) + i);
      });
    }
  }
}

}  // namespace nmt::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nmt::kernels::cpu {

HWY_EXPORT(attention_forward_rows);
void attention_forward_rows(const AttentionForward& attention, Range rows) {
  HWY_DYNAMIC_DISPATCH(attention_forward_rows)(attention, rows);
}

HWY_EXPORT(attention_backward_rows);
void attention_backward_rows(const AttentionBackward& attention, Range rows) {
  HWY_DYNAMIC_DISPATCH(attention_backward_rows)(attention, rows);
}

HWY_EXPORT(attention_backward_memory_groups);
void attention_backward_memory_groups(const AttentionMemoryBackward& pass, Range groups) {
  HWY_DYNAMIC_DISPATCH(attention_backward_memory_groups)(pass, groups);
}

}  // namespace nmt::kernels::cpu
#endif

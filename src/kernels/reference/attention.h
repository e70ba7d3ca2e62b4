#pragma once

#include "kernels/reference/basic_kernels.h"

namespace nmt::kernels {
namespace reference {

template <typename T>
View<T> span_of(Matrix matrix, Spans spans, int index) {
  return view<T>(matrix.row_range(spans.first.data[index], spans.length.data[index]));
}

}  // namespace reference

template <typename T>
void ReferenceBackend<T>::attention_forward(const AttentionForward& attention) {
  using namespace reference;
  const AttentionMemory& memory = attention.memory;
  zero(attention.weights);
  zero(attention.output);
  for (int r = 0; r < attention.queries.rows; ++r) {
    const View<T> keys = span_of<T>(memory.keys, memory.spans, r);
    if (keys.rows() == 0) continue;
    const Row<T> weights = log_softmax<T>(product<T>(view<T>(attention.queries).row(r), keys.transpose())).exp();
    view<T>(attention.weights).row(r).head(keys.rows()) = weights;
    view<T>(attention.output).row(r) = product<T>(weights, span_of<T>(memory.values, memory.spans, r));
  }
}

// Through a softmax w, a gradient d becomes w (d - w . d).
template <typename T>
void ReferenceBackend<T>::attention_backward(const AttentionBackward& attention) {
  using namespace reference;
  const AttentionMemory& memory = attention.memory;
  zero(attention.score_gradient);
  for (int r = 0; r < attention.weights.rows; ++r) {
    const View<T> values = span_of<T>(memory.values, memory.spans, r);
    if (values.rows() == 0) continue;
    const Row<T> weights = view<T>(attention.weights).row(r).head(values.rows());
    const Row<T> d_weights = product<T>(view<T>(attention.output_gradient).row(r), values.transpose());
    const Row<T> d_scores = weights * (d_weights - (weights * d_weights).sum());
    view<T>(attention.score_gradient).row(r).head(values.rows()) = d_scores;
    view<T>(attention.query_gradient).row(r) += product<T>(d_scores, span_of<T>(memory.keys, memory.spans, r));
  }
}

template <typename T>
void ReferenceBackend<T>::attention_spread(const AttentionSpread& spread) {
  using namespace reference;
  for (int g = 0; g < spread.groups.count(); ++g) {
    View<T> output = span_of<T>(spread.output, spread.spans, g);
    output.setZero();
    for (int i = spread.groups.offsets.data[g]; i < spread.groups.offsets.data[g + 1]; ++i) {
      const int r = spread.groups.members.data[i];
      output +=
          product<T>(view<T>(spread.weights).row(r).head(output.rows()).transpose(), view<T>(spread.vectors).row(r));
    }
  }
}

}  // namespace nmt::kernels

#pragma once

#include "kernels/reference/basic_kernels.h"

namespace nmt::kernels {
namespace reference {

template <typename T>
View<T> span_of(Matrix matrix, Spans spans, int index) {
  return view<T>(matrix.row_range(spans.first.data[index], spans.length.data[index]));
}

// Returns tanh(key + query) for each key.
template <typename T>
Array<T> tanh_of_sums(const Array<T>& keys, Matrix queries, int row) {
  return (keys.rowwise() + Row<T>(view<T>(queries).row(row))).tanh();
}

}  // namespace reference

template <typename T>
void ReferenceBackend<T>::attention_forward(const AttentionForward& attention) {
  using namespace reference;
  const AttentionMemory& memory = attention.memory;
  zero(attention.weights);
  zero(attention.activation);
  for (int r = 0; r < attention.queries.rows; ++r) {
    const View<T> keys = span_of<T>(memory.keys, memory.spans, r);
    if (keys.rows() == 0) continue;
    const Row<T> scores = memory.scorer.present() ? matmul<T>(view<T>(memory.scorer),
                                                              tanh_of_sums<T>(keys, attention.queries, r).transpose())
                                                  : matmul<T>(view<T>(attention.queries).row(r), keys.transpose());
    const Row<T> weights = log_softmax<T>(scores).exp();
    view<T>(attention.weights).row(r).head(keys.rows()) = weights;
    view<T>(attention.activation).row(r) = matmul<T>(weights, span_of<T>(memory.values, memory.spans, r));
  }
  gemm(attention.states, *attention.state_weight, Orientation::transposed, attention.activation, Write::add);
  tanh_forward(attention.activation);
  dropout(attention.activation, attention.output.mask, attention.output.values, Write::overwrite);
}

// Through a softmax w, a gradient d becomes w (d - w . d).
template <typename T>
void ReferenceBackend<T>::attention_backward(const AttentionBackward& attention) {
  using namespace reference;
  const AttentionMemory& memory = attention.memory;
  dropout(attention.output_gradient.values, attention.output_gradient.mask, attention.sum_gradient, Write::overwrite);
  tanh_backward(attention.activation, attention.sum_gradient);
  gemm(attention.sum_gradient, *attention.state_weight, Orientation::plain, attention.state_gradient, Write::add);
  zero(attention.score_gradient);
  if (memory.scorer.present()) zero(attention.scorer_gradient);
  for (int r = 0; r < attention.weights.rows; ++r) {
    const View<T> values = span_of<T>(memory.values, memory.spans, r);
    if (values.rows() == 0) continue;
    const Row<T> weights = view<T>(attention.weights).row(r).head(values.rows());
    const Row<T> d_weights = matmul<T>(view<T>(attention.sum_gradient).row(r), values.transpose());
    const Row<T> d_scores = weights * (d_weights - (weights * d_weights).sum());
    view<T>(attention.score_gradient).row(r).head(values.rows()) = d_scores;
    const View<T> keys = span_of<T>(memory.keys, memory.spans, r);
    if (!memory.scorer.present()) {
      view<T>(attention.query_gradient).row(r) += matmul<T>(d_scores, keys);
      continue;
    }
    const Array<T> activated = tanh_of_sums<T>(keys, attention.queries, r);
    view<T>(attention.query_gradient).row(r) += view<T>(memory.scorer) * matmul<T>(d_scores, 1 - activated.square());
    view<T>(attention.scorer_gradient).row(r) = matmul<T>(d_scores, activated);
  }
}

template <typename T>
void ReferenceBackend<T>::attention_backward_memory(const AttentionMemoryBackward& pass) {
  using namespace reference;
  for (int g = 0; g < pass.groups.count(); ++g) {
    View<T> output = span_of<T>(pass.output, pass.spans, g);
    const Array<T> keys = output;
    output.setZero();
    for (int i = pass.groups.offsets.data[g]; i < pass.groups.offsets.data[g + 1]; ++i) {
      const int r = pass.groups.members.data[i];
      const Array<T> weights = view<T>(pass.weights).row(r).head(output.rows()).transpose();
      if (pass.scorer.present()) {
        output += matmul<T>(weights, view<T>(pass.scorer)) * (1 - tanh_of_sums<T>(keys, pass.vectors, r).square());
      } else {
        output += matmul<T>(weights, view<T>(pass.vectors).row(r));
      }
    }
  }
}

}  // namespace nmt::kernels

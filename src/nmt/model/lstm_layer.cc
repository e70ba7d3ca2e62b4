#include "nmt/model/lstm_layer.h"

namespace nmt {

LstmLayer::LstmLayer(const Context& context, const Timeline& timeline, const LstmWeights& weights, Start start)
    : backend_(context.backend),
      timeline_(timeline),
      weights_(weights),
      start_(start),
      recurrent_(context, *weights.recurrent, timeline.extent().rows),
      gates_(context.workspace.matrix(timeline.extent().rows, weights.recurrent->rows)),
      hidden_(timeline, context.workspace.matrix(Tape::rows_needed(timeline), weights.recurrent->cols)),
      cell_(timeline, context.workspace.matrix(Tape::rows_needed(timeline), weights.recurrent->cols)),
      hidden_gradient_(timeline, context.training_matrix(Tape::rows_needed(timeline), weights.recurrent->cols)),
      cell_gradient_(timeline, context.training_matrix(Tape::rows_needed(timeline), weights.recurrent->cols)) {
  if (start == Start::given) return;
  backend_.zero(hidden_.storage().top(timeline.extent().width));
  backend_.zero(cell_.storage().top(timeline.extent().width));
}

void LstmLayer::forward(int step) const {
  if (step > 0 || start_ == Start::given) recurrent_.forward(hidden_.before(step), gates_at(step), Write::add);
  backend_.lstm_forward({.gates = gates_at(step),
                         .input_bias = weights_.input_bias->value,
                         .recurrent_bias = weights_.recurrent_bias->value,
                         .previous_cell = cell_.before(step),
                         .cell = cell_.at(step),
                         .hidden = hidden_.at(step)});
}

void LstmLayer::begin_backward() const {
  for (const Tape* tape : {&hidden_gradient_, &cell_gradient_}) {
    backend_.zero(tape->storage().top(timeline_.extent().width + timeline_.layout().rows()));
  }
}

void LstmLayer::backward(int step) const {
  backend_.lstm_backward({.gates = gates_at(step),
                          .previous_cell = cell_.before(step),
                          .cell = cell_.at(step),
                          .hidden_gradient = hidden_gradient_.at(step),
                          .cell_gradient = cell_gradient_.at(step),
                          .previous_cell_gradient = cell_gradient_.before(step)});
  if (step > 0 || start_ == Start::given)
    recurrent_.backward(gates_at(step), hidden_gradient_.before(step), Write::add);
}

void LstmLayer::end_backward(Write write) const {
  const Matrix previous_hidden = hidden_gradient_.steps();  // free by now
  backend_.gather_rows(hidden_.storage(), timeline_.previous_rows(), previous_hidden, Write::overwrite);
  recurrent_.weight_gradient(gates(), previous_hidden, write);

  // The two biases only ever appear as a sum, so one gradient is a copy of the other.
  backend_.sum_rows(gates(), weights_.input_bias->gradient, write);
  backend_.sum_rows(weights_.input_bias->gradient, weights_.recurrent_bias->gradient, Write::overwrite);
}

}  // namespace nmt

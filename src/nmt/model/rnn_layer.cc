#include "nmt/model/rnn_layer.h"

namespace nmt {
namespace {

bool is_lstm(const RnnWeights& weights) { return weights.recurrent->rows == 4 * weights.recurrent->cols; }

}  // namespace

RnnLayer::RnnLayer(const Context& context, const Timeline& timeline, const RnnWeights& weights, Start start, int site)
    : backend_(context.backend),
      timeline_(timeline),
      weights_(weights),
      start_(start),
      site_(site),
      recurrent_(context, *weights.recurrent, timeline.extent().rows),
      gates_(context.workspace.matrix(timeline.extent().rows, weights.recurrent->rows)),
      gru_gates_(context.matrix_if(!is_lstm(weights), gates_.rows, gates_.cols)),
      masked_(context.matrix_if(timeline.variational(), timeline.extent().width, weights.recurrent->cols)),
      hidden_(timeline, context.workspace.matrix(Tape::rows_needed(timeline), weights.recurrent->cols)),
      cell_(timeline, context.matrix_if(is_lstm(weights), Tape::rows_needed(timeline), weights.recurrent->cols)),
      hidden_gradient_(timeline, context.training_matrix(Tape::rows_needed(timeline), weights.recurrent->cols)),
      cell_gradient_(timeline, context.matrix_if(has_cell() && context.training(), Tape::rows_needed(timeline),
                                                 weights.recurrent->cols)) {
  if (start == Start::given) return;
  backend_.zero(hidden_.storage().top(timeline.extent().width));
  if (has_cell()) backend_.zero(cell_.storage().top(timeline.extent().width));
}

void RnnLayer::forward(int step) const {
  const Matrix products = timeline_.at(step, recurrent_gates());
  if (step > 0 || start_ == Start::given) {
    Matrix operand = hidden_.before(step);
    if (masked_.present()) {
      operand = masked_.top(operand.rows);
      backend_.dropout(hidden_.before(step), timeline_.dropout_at(step, site_), operand, Write::overwrite);
    }
    recurrent_.forward(operand, products, has_cell() ? Write::add : Write::overwrite);
  } else if (!has_cell()) {
    backend_.zero(products);
  }

  const Matrix input_bias = weights_.input_bias->value;
  const Matrix recurrent_bias = weights_.recurrent_bias->value;
  if (has_cell()) {
    backend_.lstm_forward(
        {gates_at(step), input_bias, recurrent_bias, cell_.before(step), cell_.at(step), hidden_.at(step)});
  } else {
    backend_.gru_forward(
        {gates_at(step), products, input_bias, recurrent_bias, hidden_.before(step), hidden_.at(step)});
  }
}

void RnnLayer::begin_backward() const {
  const int rows = timeline_.extent().width + timeline_.layout().rows();
  backend_.zero(hidden_gradient_.storage().top(rows));
  if (has_cell()) backend_.zero(cell_gradient_.storage().top(rows));
}

void RnnLayer::backward(int step) const {
  const Matrix products = timeline_.at(step, recurrent_gates());
  const Matrix previous_gradient = hidden_gradient_.before(step);
  if (has_cell()) {
    backend_.lstm_backward({.gates = products,
                            .previous_cell = cell_.before(step),
                            .cell = cell_.at(step),
                            .hidden_gradient = hidden_gradient_.at(step),
                            .cell_gradient = cell_gradient_.at(step),
                            .previous_cell_gradient = cell_gradient_.before(step)});
  } else {
    backend_.gru_backward(
        {gates_at(step), products, hidden_.before(step), hidden_gradient_.at(step), previous_gradient});
  }

  if (step == 0 && start_ == Start::zero) return;
  if (!masked_.present()) return recurrent_.backward(products, previous_gradient, Write::add);
  recurrent_.backward(products, masked_.top(products.rows), Write::overwrite);
  backend_.dropout(masked_.top(products.rows), timeline_.dropout_at(step, site_), previous_gradient, Write::add);
}

void RnnLayer::end_backward(Write write) const {
  const Matrix operands = hidden_gradient_.steps();  // free by now
  backend_.gather_rows(hidden_.storage(), timeline_.previous_rows(), operands, Write::overwrite);
  if (masked_.present()) backend_.dropout(operands, timeline_.dropout(site_), operands, Write::overwrite);
  recurrent_.weight_gradient(timeline_.all(recurrent_gates()), operands, write);

  backend_.sum_rows(gates(), weights_.input_bias->gradient, write);
  if (has_cell()) {
    // An LSTM's two biases only ever appear as a sum, so one gradient is a copy of the other.
    backend_.copy(weights_.input_bias->gradient, weights_.recurrent_bias->gradient, Write::overwrite);
  } else {
    backend_.sum_rows(timeline_.all(gru_gates_), weights_.recurrent_bias->gradient, write);
  }
}

}  // namespace nmt

#include "nmt/model/rnn_layer.h"

namespace nmt {

RnnParameters::RnnParameters(const ParameterList::Module& module, const std::string& suffix, CellType type, int inputs,
                             int units)
    : cell(type),
      input(module.declare("weight_ih" + suffix, {gate_count(cell) * units, inputs})),
      recurrent(module.declare("weight_hh" + suffix, {input->rows(), units})),
      input_bias(module.declare("bias_ih" + suffix, {input->rows()})),
      recurrent_bias(module.declare("bias_hh" + suffix, {input->rows()})) {}

RnnLayer::RnnLayer(const ExecutionContext& context, const SequenceBatch& sequences, const RnnParameters& parameters,
                   Start start, int id, const std::optional<StepInput>& step_input)
    : backend_(context.backend),
      sequences_(sequences),
      parameters_(parameters),
      start_(start),
      id_(id),
      step_input_(step_input),
      recurrent_(context, *parameters.recurrent, sequences.extent().rows) {
  kernels::Workspace& workspace = context.workspace;
  const int size = parameters.recurrent->cols();
  const int inputs = step_input ? step_input->linear.weight().values().cols : 0;
  const int rows = StateSequence::rows_needed(sequences);
  const bool is_lstm = has_cell_state(parameters.cell);
  const auto gate_matrix = [&] {
    return context.training() ? workspace.operand(sequences.extent().rows, parameters.recurrent->rows())
                              : workspace.matrix(sequences.extent().rows, parameters.recurrent->rows());
  };
  gates_ = gate_matrix();
  if (!is_lstm) gru_gates_ = gate_matrix();
  operands_ = workspace.operand_pair(rows, inputs, size);
  hidden_ = {sequences, sequences.variational() ? workspace.operand(rows, size) : operands_.right};
  cell_ = {sequences, context.matrix_if(is_lstm, rows, size)};
  if (context.training()) {
    operand_gradients_ = workspace.pair(rows, inputs, size);
    hidden_gradient_ = {sequences, sequences.variational() ? workspace.matrix(rows, size) : operand_gradients_.right};
    cell_gradient_ = {sequences, context.matrix_if(is_lstm, rows, size)};
  }
  if (step_input_ && joins_gemms()) backend_.prepare_pair(joined_weights(*step_input_));

  if (start == Start::given) return;
  for (const Matrix& storage : {hidden_.storage(), operands_.right, cell_.storage()}) {
    if (storage.present()) backend_.zero(storage.top(sequences.extent().width));
  }
}

int RnnLayer::recurrent_rows() const {
  const SequenceLayout& layout = sequences_.layout();
  return layout.tokens() - (start_ == Start::zero ? layout.sentences() : 0);
}

Work RnnLayer::step_work() const {
  const int tokens = sequences_.layout().tokens();
  const int steps = sequences_.layout().longest();
  Work work = recurrent_.work(recurrent_rows(), steps - (start_ == Start::zero ? 1 : 0)) +
              cell_work(recurrent_.weight().values(), tokens, steps);
  if (step_input_) work += step_input_->linear.work(tokens, steps);
  if (step_input_ && joins_gemms()) work.steps -= steps;
  return work;
}

Work RnnLayer::gradient_work(int summed_rows) const {
  const int tokens = sequences_.layout().tokens();
  const Work biases = traffic(static_cast<double>(std::min(tokens, summed_rows)) * gates_.cols, 2);
  return recurrent_.gradient_work(recurrent_rows()) + biases +
         (step_input_ ? step_input_->linear.gradient_work(tokens) : Work{});
}

void RnnLayer::forward(int step, const kernels::Dropped& output) const {
  const Matrix gates = sequences_.at(step, gates_).without_bf16();
  const Matrix recurrent_sums = sequences_.at(step, recurrent_gates()).without_bf16();
  forward_gemms(step, gates, recurrent_sums);

  const Matrix input_bias = parameters_.input_bias->value();
  const Matrix recurrent_bias = parameters_.recurrent_bias->value();
  if (has_cell()) {
    backend_.lstm_forward(
        {gates, input_bias, recurrent_bias, cell_.before(step), cell_.at(step), hidden_.at(step), output});
  } else {
    backend_.gru_forward(
        {gates, recurrent_sums, input_bias, recurrent_bias, hidden_.before(step), hidden_.at(step), output});
  }
}

void RnnLayer::forward_gemms(int step, Matrix gates, Matrix recurrent_sums) const {
  const Matrix state = recurrent_input().before(step);
  if (sequences_.variational() && !starts_from_zero(step)) {
    backend_.dropout(hidden_.before(step), sequences_.dropout_at(step, id_), state, Write::overwrite);
  }
  if (step_input_ && joins_gemms()) {
    return backend_.gemm_joined({input().before(step), state}, joined_weights(*step_input_), gates, step_input_->write);
  }
  if (step_input_) step_input_->linear.forward(input().before(step), gates, step_input_->write);
  if (!starts_from_zero(step)) {
    recurrent_.forward(state, recurrent_sums, has_cell() ? Write::add : Write::overwrite);
  } else if (!has_cell()) {
    backend_.zero(recurrent_sums);
  }
}

std::vector<RowMove> RnnLayer::gradient_clearing() const {
  const auto rows_of = [&](const StateSequence& sequence) {
    return start_ == Start::zero ? sequence.initial() : sequence.in_use();
  };
  std::vector<RowMove> moves{{.output = rows_of(hidden_gradient_)}};
  if (has_cell()) moves.push_back({.output = rows_of(cell_gradient_)});
  if (sequences_.variational()) moves.push_back({.output = recurrent_input_gradient().in_use()});
  return moves;
}

void RnnLayer::backward(int step, const kernels::Dropped& output_gradient) const {
  const Matrix gates = sequences_.at(step, gates_);
  const Matrix recurrent_sums = sequences_.at(step, recurrent_gates());
  if (has_cell()) {
    backend_.lstm_backward({.gates = gates,
                            .previous_cell = cell_.before(step),
                            .cell = cell_.at(step),
                            .hidden_gradient = hidden_gradient_.at(step),
                            .cell_gradient = cell_gradient_.at(step),
                            .previous_cell_gradient = cell_gradient_.before(step),
                            .output_gradient = output_gradient});
  } else {
    backend_.gru_backward({gates, recurrent_sums, hidden_.before(step), hidden_gradient_.at(step),
                           hidden_gradient_.before(step), output_gradient});
  }

  const Matrix state_gradient = recurrent_input_gradient().before(step);
  if (step_input_ && joins_gemms()) {
    backend_.gemm_split(gates, joined_weights(*step_input_), {input_gradient().before(step), state_gradient});
  } else {
    if (step_input_) step_input_->linear.backward(gates, input_gradient().before(step), Write::add);
    if (!starts_from_zero(step)) recurrent_.backward(recurrent_sums, state_gradient, Write::add);
  }
  if (sequences_.variational() && !starts_from_zero(step)) {
    backend_.dropout(state_gradient, sequences_.dropout_at(step, id_), hidden_gradient_.before(step), Write::add);
  }
}

void RnnLayer::end_backward(Matrix summed_gradients, Write write) const {
  // Each operand's gradient is no longer needed, and lends its rows.
  recurrent_.weight_gradient(sequences_.all(recurrent_gates()),
                             recurrent_input().all_before(recurrent_input_gradient().steps()), write);
  if (step_input_) {
    step_input_->linear.weight_gradient(gate_gradients(), input().all_before(input_gradient().steps()), write);
  }

  backend_.sum_rows(summed_gradients, parameters_.input_bias->gradient, write);
  if (has_cell()) {
    // An LSTM's two biases only ever appear as a sum, so one gradient is a copy of the other.
    backend_.copy(parameters_.input_bias->gradient, parameters_.recurrent_bias->gradient, Write::overwrite);
  } else {
    backend_.sum_rows(sequences_.all(gru_gates_), parameters_.recurrent_bias->gradient, write);
  }
}

}  // namespace nmt

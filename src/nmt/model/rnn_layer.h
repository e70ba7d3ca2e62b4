#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nmt/model/linear.h"
#include "nmt/model/sequence_batch.h"

namespace nmt {

// The parameters of one LSTM or GRU layer, named and shaped as in PyTorch. See kernels::RnnMatrices.
struct RnnParameters {
  // `suffix` ends each name, as "_l0" does in nn.LSTM.
  RnnParameters(const ParameterList::Module& module, const std::string& suffix, CellType type, int inputs, int units);

  CellType cell;
  Parameter* input;
  Parameter* recurrent;
  Parameter* input_bias;
  Parameter* recurrent_bias;
};

// The recurrence of one LSTM or GRU layer. The owner multiplies an input that is known in advance, into `gates`. One
// that arrives a step at a time goes into `input`, and joins the layer's own state in the step's GEMM.
class RnnLayer {
 public:
  // From a zero state, the first step needs no recurrent GEMM.
  enum class Start : std::uint8_t { zero, given };

  struct StepInput {
    Linear linear;
    Write write;  // The GEMM adds if the owner has put another input's part in `gates`.
  };

  // `id` selects the variational dropout mask that is applied to h(t-1).
  RnnLayer(const ExecutionContext& context, const SequenceBatch& sequences, const RnnParameters& parameters,
           Start start, int id, const std::optional<StepInput>& step_input = {});

  [[nodiscard]] bool has_cell() const { return cell_.storage().present(); }

  // These two share their memory: a backward step turns its rows of the first into the second.
  [[nodiscard]] Matrix gates() const { return gate_gradients().without_bf16(); }
  [[nodiscard]] Matrix gate_gradients() const { return sequences_.all(gates_); }

  // A step reads `input().before(step)`, and its backward pass adds to the same rows of the gradient.
  [[nodiscard]] StateSequence input() const { return {sequences_, operands_.left}; }
  [[nodiscard]] StateSequence input_gradient() const { return {sequences_, operand_gradients_.left}; }
  [[nodiscard]] const StateSequence& hidden() const { return hidden_; }
  [[nodiscard]] const StateSequence& cell() const { return cell_; }
  [[nodiscard]] const StateSequence& hidden_gradient() const { return hidden_gradient_; }
  [[nodiscard]] const StateSequence& cell_gradient() const { return cell_gradient_; }

  // Count the work of all the batch's steps in either pass, and that of `end_backward` with so many summed rows.
  [[nodiscard]] Work step_work() const;
  [[nodiscard]] Work gradient_work(int summed_rows) const;

  void forward(int step, const kernels::Dropped& output = {}) const;

  // Returns the moves that zero the states' gradients before the backward steps. In a layer that starts from zero they
  // leave the steps' rows alone, since its owner fills those with what reaches the states from outside.
  [[nodiscard]] std::vector<RowMove> gradient_clearing() const;
  void backward(int step, const kernels::Dropped& output_gradient = {}) const;
  // Computes the gradients of the biases and of the steps' weights. Of the states' gradients, only the initial rows
  // survive. The rows of `summed_gradients` have the same sum as those of `gate_gradients`, and may be fewer.
  void end_backward(Matrix summed_gradients, Write write) const;

 private:
  [[nodiscard]] bool starts_from_zero(int step) const { return step == 0 && start_ == Start::zero; }
  // Counts the tokens whose previous state is not known to be zero.
  [[nodiscard]] int recurrent_rows() const;
  // A GRU needs the input's and the state's GEMMs apart, so only an LSTM joins them.
  [[nodiscard]] bool joins_gemms() const { return has_cell(); }
  [[nodiscard]] kernels::WeightPair joined_weights(const StepInput& input) const {
    return {input.linear.weight(), recurrent_.weight()};
  }
  // The recurrent GEMM's result goes here. An LSTM adds it to the input's.
  [[nodiscard]] Matrix recurrent_gates() const { return has_cell() ? gates_ : gru_gates_; }
  // The recurrent GEMM reads the hidden state, or under variational dropout its masked copy.
  [[nodiscard]] StateSequence recurrent_input() const { return {sequences_, operands_.right}; }
  [[nodiscard]] StateSequence recurrent_input_gradient() const { return {sequences_, operand_gradients_.right}; }
  void forward_gemms(int step, Matrix gates, Matrix recurrent_sums) const;

  kernels::Backend& backend_;
  const SequenceBatch& sequences_;
  RnnParameters parameters_;
  Start start_;
  int id_;
  std::optional<StepInput> step_input_;
  Linear recurrent_;
  Matrix gates_;                  // [rows, gates * H]
  Matrix gru_gates_;              // [rows, gates * H], only in a GRU
  MatrixPair operands_;           // [step input, recurrent input], each the storage of a StateSequence
  MatrixPair operand_gradients_;  // The gradients are laid out as `operands_` is.
  StateSequence hidden_;
  StateSequence cell_;
  StateSequence hidden_gradient_;
  StateSequence cell_gradient_;
};

}  // namespace nmt

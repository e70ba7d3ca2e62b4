#pragma once

#include <cstdint>

#include "nmt/model/linear.h"
#include "nmt/model/timeline.h"

namespace nmt {

// The recurrence of one LSTM or GRU layer. Its owner puts the products of the layer's inputs in `gates` before a
// forward step, and finds their gradient there after a backward step.
class RnnLayer {
 public:
  // From zero, the first step needs no recurrent product.
  enum class Start : std::uint8_t { zero, given };

  // `site` is that of the variational mask on the recurrent product's operand.
  RnnLayer(const Context& context, const Timeline& timeline, const RnnWeights& weights, Start start, int site);

  [[nodiscard]] bool has_cell() const { return cell_.storage().present(); }
  [[nodiscard]] Matrix gates() const { return timeline_.all(gates_); }
  [[nodiscard]] Matrix gates_at(int step) const { return timeline_.at(step, gates_); }
  [[nodiscard]] const Tape& hidden() const { return hidden_; }
  [[nodiscard]] const Tape& cell() const { return cell_; }
  [[nodiscard]] const Tape& hidden_gradient() const { return hidden_gradient_; }
  [[nodiscard]] const Tape& cell_gradient() const { return cell_gradient_; }

  // Of the recurrent product over the whole batch, in each of its three forms.
  [[nodiscard]] double operations() const {
    const SequenceLayout& layout = timeline_.layout();
    return recurrent_.operations(layout.tokens() - (start_ == Start::zero ? layout.sentences() : 0));
  }

  void forward(int step) const;
  // Zeroes the gradient tapes. The owner then adds what reaches the states from outside.
  void begin_backward() const;
  void backward(int step) const;
  // The gradients of the recurrent weight and the biases. Of the hidden gradient, only the initial rows survive.
  void end_backward(Write write) const;

 private:
  // Where the recurrent product goes. An LSTM adds it to the input's.
  [[nodiscard]] Matrix recurrent_gates() const { return has_cell() ? gates_ : gru_gates_; }

  kernels::Backend& backend_;
  const Timeline& timeline_;
  RnnWeights weights_;
  Start start_;
  int site_;
  Linear recurrent_;
  Matrix gates_;      // [rows, gates * H]
  Matrix gru_gates_;  // likewise
  Matrix masked_;     // [width, H] a step's operand under variational dropout, or its gradient
  Tape hidden_;
  Tape cell_;
  Tape hidden_gradient_;
  Tape cell_gradient_;
};

}  // namespace nmt

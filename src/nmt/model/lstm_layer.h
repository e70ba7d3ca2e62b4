#pragma once

#include <cstdint>

#include "nmt/model/linear.h"
#include "nmt/model/timeline.h"

namespace nmt {

// The recurrence of one LSTM layer. Its owner puts the products of the layer's inputs in `gates` before a forward
// step, and finds their gradient there after a backward step.
class LstmLayer {
 public:
  // From zero, the first step needs no recurrent product.
  enum class Start : std::uint8_t { zero, given };

  LstmLayer(const Context& context, const Timeline& timeline, const LstmWeights& weights, Start start);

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

  // Zeroes both gradient tapes. The owner then adds what reaches the states from outside.
  void begin_backward() const;
  void backward(int step) const;
  // The gradients of the recurrent weight and the biases. Of the hidden gradient, only the initial rows survive.
  void end_backward(Write write) const;

 private:
  kernels::Backend& backend_;
  const Timeline& timeline_;
  LstmWeights weights_;
  Start start_;
  Linear recurrent_;
  Matrix gates_;  // [rows, 4H]
  Tape hidden_;
  Tape cell_;
  Tape hidden_gradient_;
  Tape cell_gradient_;
};

}  // namespace nmt

#pragma once

#include <vector>

#include "nmt/model/encoding.h"
#include "nmt/model/linear.h"
#include "nmt/model/timeline.h"

namespace nmt {

// Luong's general attention with its output layer. For the top layer's state h and the source's context rows s:
//
//   a = tanh(Wo [sum of w s; h]),  w = softmax(s . Wq h)
//
// Both products with s are linear, so they move out of the time loop: keys = s Wq and values = s Wo[:, :H]^T are
// made once per batch, and a step is a = tanh(sum of w values + Wo[:, H:] h) with w = softmax(keys . h).
class Attention {
 public:
  Attention(const Context& context, const Timeline& timeline, const Weights& weights, Extent source);

  void read_source(const Encoding& source);
  // Follows Timeline::set: which source sentence each of the timeline's sentences attends to.
  void assign_sources(const std::vector<std::int32_t>& sources);

  // Of all steps, in either direction.
  [[nodiscard]] double step_operations() const {
    return from_state_.operations(timeline_.layout().tokens()) + mixing_operations_;
  }

  // Returns a.
  [[nodiscard]] Matrix forward(int step, Matrix state) const;

  // Where `backward` expects the gradient of a.
  [[nodiscard]] Matrix output_gradient(int step) const { return timeline_.at(step, output_gradient_); }
  // Adds to `state_gradient`.
  void backward(int step, Matrix state_gradient) const;
  // `states` holds every step's. Sentence i must have attended to source i.
  void end_backward(Matrix states, Matrix context_gradient, Write write);

 private:
  [[nodiscard]] kernels::AttentionMemory memory(int step) const;

  Context context_;
  const Timeline& timeline_;
  Linear query_;
  Linear from_context_;
  Linear from_state_;
  Encoding source_;
  double mixing_operations_ = 0;  // of the scores and the weighted sums
  Matrix keys_;                   // [source tokens, H]; then their gradient
  Matrix values_;                 // likewise
  Matrix weights_;                // [rows, longest source]
  Matrix output_;                 // [rows, H]
  Matrix output_gradient_;        // [rows, H], taken back through the tanh in place
  Matrix score_gradient_;         // [rows, longest source]
  IndexBuffer span_first_;
  IndexBuffer span_length_;
  IndexBuffer group_offsets_;
  IndexBuffer group_members_;
};

}  // namespace nmt

#pragma once

#include <optional>
#include <vector>

#include "nmt/model/encoding.h"
#include "nmt/model/linear.h"
#include "nmt/model/sequence_batch.h"

namespace nmt {

// Luong's global attention with its output layer. For the top layer's state h and the encoder's output rows s:
//
//   a = tanh(Wo [sum of w s; h]),  w = the softmax of s . Wq h (general), s . h (dot) or v . tanh(Wq [h; s]) (concat)
//
// The GEMMs with s are linear, so they move out of the time loop: the keys, which are s Wq, s or s Wq[:, H:]^T, and
// the values s Wo[:, :H]^T are made once per batch. A step is then a = tanh(sum of w values + Wo[:, H:] h).
class Attention {
 public:
  struct Parameters {
    Parameters(const ParameterList::Module& module, AttentionType type, int units);

    Parameter* query = nullptr;   // Wq, which dot attention lacks
    Parameter* scorer = nullptr;  // v, which only concat attention has
    Parameter* output = nullptr;  // Wo
  };

  // Unless it is `in_loop`, its passes take kAllSteps as their step.
  Attention(const ExecutionContext& context, const SequenceBatch& sequences, const Parameters& parameters,
            Extent source, bool in_loop);

  void read_source(const Encoding& source);
  // Call it after SequenceBatch::set. `starts` is as in Encoding, and `sources` says which source sentence each of the
  // batch's sentences attends to.
  void prepare(const std::vector<std::int32_t>& starts, const std::vector<std::int32_t>& sources);
  // Sentence i must attend to source i.
  void prepare_backward(const std::vector<std::int32_t>& starts);

  // Counts the work of all time steps, for one pass (forward or backward).
  [[nodiscard]] Work step_work() const;
  // Returns the attention weights of the steps that have run, as [rows, longest source].
  [[nodiscard]] Matrix weights() const { return sequences_.all(weights_); }

  // Writes dropout(a) to `output`.
  void forward(int step, Matrix state, const kernels::Dropped& output) const;

  // Adds to `state_gradient`.
  void backward(int step, const kernels::Dropped& output_gradient, Matrix state_gradient) const;
  // `states` holds the top layer's state at every step.
  void end_backward(Matrix states, Matrix source_gradient, Write write);

 private:
  [[nodiscard]] kernels::AttentionMemory memory(int step) const;
  [[nodiscard]] Work source_work() const { return (key_ ? 2 : 1) * value_projection_.work(source_.output.rows); }
  [[nodiscard]] Work mixing_work(int kernels) const;
  [[nodiscard]] Work gradient_work() const;
  [[nodiscard]] Matrix scorer() const { return scorer_ != nullptr ? scorer_->value() : Matrix{}; }
  void backward_keys(Matrix key_gradient, Matrix source_gradient, Write write) const;

  ExecutionContext context_;
  const SequenceBatch& sequences_;
  bool in_loop_;
  const Parameter* scorer_;  // v
  std::optional<Linear> key_;
  std::optional<Linear> query_;
  Linear value_projection_;
  Linear state_projection_;
  Encoding source_;
  double attended_ = 0;    // This counts the pairs of a target token and a source token that it attends to.
  Matrix keys_;            // [source tokens, H]; then their gradient
  Matrix values_;          // [source tokens, H]; then their gradient
  Matrix weights_;         // [rows, longest source]
  Matrix activation_;      // [rows, H]: a
  Matrix sum_gradient_;    // [rows, H]: the gradient of the sum under the tanh
  Matrix score_gradient_;  // [rows, longest source]
  Matrix queries_;         // [rows, H]; only concat attention has this and the next two
  Matrix query_gradient_;
  Matrix scorer_gradient_;
  IndexBuffer span_first_;  // This and the next are indexed by slot in the loop, and else by row.
  IndexBuffer span_length_;
  IndexBuffer source_first_;  // This and the next are indexed by sentence.
  IndexBuffer source_length_;
  IndexBuffer group_offsets_;
  IndexBuffer group_members_;
};

}  // namespace nmt

#pragma once

#include <cstdint>
#include <vector>

#include "nmt/model/linear.h"
#include "nmt/model/sequence_batch.h"
#include "nmt/model/word_groups.h"

namespace nmt {

// Multiplies the part of a recurrent layer's input that is known before its time loop, into the layer's gates.
//
// In a first layer the tokens of a word have the same input, and most tokens repeat a word of their batch. Each
// distinct word is then multiplied once, and the gates' gradients are summed by word before the two backward GEMMs.
class InputProjection {
 public:
  // `words` is the size of the vocabulary whose words decide the input, or 0 if none does.
  InputProjection(const ExecutionContext& context, const SequenceBatch& sequences, const Linear& linear, int words);

  [[nodiscard]] const Linear& linear() const { return linear_; }

  // Uploads the groups of a batch. See RnnPass::prepare_words.
  void prepare(const std::vector<std::int32_t>& words);

  // Both write the gates. A word's product is copied to a step's rows just before that step, which then finds them in
  // its cache.
  void forward(Matrix inputs, Matrix gates) const;
  void forward_step(int step, Matrix gates) const;
  // Counts what `forward_step` does over the whole loop.
  [[nodiscard]] Work step_work() const;

  // Computes the weight's gradient. Returns a matrix whose rows have the same sum as the gates' gradients, and which
  // `backward` takes in their place.
  [[nodiscard]] Matrix weight_gradient(Matrix gate_gradients, Matrix inputs, Write write) const;
  void backward(Matrix summed_gradients, Matrix input_gradient) const;

 private:
  [[nodiscard]] bool by_word() const { return distinct_ > 0; }
  [[nodiscard]] int multiplied_rows() const { return by_word() ? distinct_ : sequences_.layout().tokens(); }

  ExecutionContext context_;
  const SequenceBatch& sequences_;
  Linear linear_;
  WordGroups groups_;
  int distinct_ = 0;     // This is 0 if the batch is multiplied token by token.
  Matrix word_inputs_;   // [words, I]; then their gradient
  Matrix word_gates_;    // [words, gates * H]; then their gradient
  IndexBuffer offsets_;  // This and the next are as in kernels::RowGroups.
  IndexBuffer members_;
  IndexBuffer first_rows_;    // group -> its first row
  IndexBuffer row_groups_;    // row -> its group
  IndexBuffer first_groups_;  // row -> its group, if it is the first row of that
};

}  // namespace nmt

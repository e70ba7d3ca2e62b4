#pragma once

#include <vector>

#include "nmt/model/timeline.h"
#include "nmt/model/weights.h"

namespace nmt {

// The softmax over the target vocabulary, with its loss.
class Generator {
 public:
  Generator(const Context& context, const Timeline& timeline, const Weights& weights);

  // Both add the batch's loss to the back end's totals.
  void score(const Batch& batch, Matrix outputs);
  void train(const Batch& batch, Matrix outputs, double label_smoothing, Matrix output_gradient, Write write);

  // Of each token of the batch that was last scored, sentence after sentence. It waits for the back end.
  [[nodiscard]] std::vector<float> token_log_probs() const;

 private:
  [[nodiscard]] double operations(int rows) const { return 2.0 * rows * static_cast<double>(weight_.value.size()); }
  kernels::GeneratorLoss loss_of(const Batch& batch, Matrix outputs);

  Context context_;
  kernels::Backend& backend_;
  const Timeline& timeline_;
  const Parameter& weight_;
  const Parameter& bias_;
  IndexBuffer targets_;
  Matrix log_probs_;  // [rows, 1]
};

}  // namespace nmt

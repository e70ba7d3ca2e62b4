#pragma once

#include <optional>
#include <stdexcept>
#include <vector>

#include "nmt/model/sampled_layer.h"
#include "nmt/model/timeline.h"
#include "nmt/model/weights.h"

namespace nmt {

// The softmax over the target vocabulary, with its loss.
class Generator {
 public:
  Generator(const Context& context, const Timeline& timeline, const Weights& weights);

  // Needed before each update if the model's gradients are for a sampled softmax. Scores stay exact.
  void sample_words(const WordSample& sample) {
    if (!sampled_) throw std::logic_error("the model was not made for a sampled softmax");
    sampled_->gather(sample);
  }

  // Both add the batch's loss to the back end's totals.
  void score(const Batch& batch, Matrix outputs);
  void train(const Batch& batch, Matrix outputs, double label_smoothing, Matrix output_gradient, Write write);

  // Of each token of the batch that was last scored, sentence after sentence. It waits for the back end.
  [[nodiscard]] std::vector<float> token_log_probs() const;

 private:
  [[nodiscard]] std::vector<WordId> next_words(const Batch& batch) const;
  kernels::GeneratorLoss loss_of(const std::vector<WordId>& targets, Matrix outputs);
  void run(const kernels::GeneratorLoss& loss);

  Context context_;
  kernels::Backend& backend_;
  const Timeline& timeline_;
  const Parameter& weight_;
  const Parameter& bias_;
  IndexBuffer targets_;
  Matrix log_probs_;  // [rows, 1]
  std::optional<SampledLayer> sampled_;
};

}  // namespace nmt

#pragma once

#include <span>
#include <vector>

#include "nmt/model/timeline.h"
#include "nmt/model/weights.h"

namespace nmt {

struct ScoredWord {
  WordId word;
  float log_prob;
};

// For each of several rows: the special words, then the likeliest others, best first.
struct WordChoices {
  std::vector<ScoredWord> all;
  std::size_t per_row = 0;

  [[nodiscard]] std::span<const ScoredWord> row(std::size_t index) const { return {&all[index * per_row], per_row}; }
};

// The softmax over the target vocabulary, with its loss.
class Generator {
 public:
  // `choices` is how many ordinary words `best_words` gives a row; 0 if it is never called.
  Generator(const Context& context, const Timeline& timeline, const Weights& weights, int choices);

  // Both add the batch's loss to the back end's totals.
  void score(const Batch& batch, Matrix outputs);
  void train(const Batch& batch, Matrix outputs, double label_smoothing, Matrix output_gradient, Write write);

  // Of the batch that was last scored. It waits for the back end.
  [[nodiscard]] std::vector<double> sentence_log_probs() const;

  [[nodiscard]] WordChoices best_words(Matrix outputs) const;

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
  Matrix logits_;     // [some rows, V]
  Matrix best_log_probs_;
  IndexBuffer best_words_;
};

}  // namespace nmt

#pragma once

#include <memory>
#include <vector>

#include "nmt/model/execution_context.h"
#include "nmt/model/model.h"

namespace nmt {

// The generator's rows for a list of words, gathered so that one GEMM gives their logits.
class GatheredRows {
 public:
  // A later list reuses the memory and the packed copies if it fits.
  void gather(const Model& model, const std::vector<WordId>& words, int max_rows);

  [[nodiscard]] const kernels::Weight& weight() const { return weight_; }

 private:
  std::unique_ptr<kernels::Workspace> memory_;
  Matrix room_;
  IndexBuffer words_;
  kernels::Weight weight_;
};

// One model's generator, narrowed to the shortlist of each sentence in a batch. A sentence's logits are those of the
// frequent words, which all sentences share, and then those of its own words. So no sentence sees another's.
class ListedWords {
 public:
  // The model's weights must not change while it lives.
  ListedWords(const Model& model, const Shortlist& shortlist, int max_rows);

  // Takes each sentence's own words. Any kPad among them is filler, which gets no probability.
  void begin(const std::vector<std::vector<WordId>>& own_words);

  [[nodiscard]] const kernels::Weight& frequent() const { return frequent_.weight(); }
  [[nodiscard]] const kernels::Weight& own(int sentence) const { return own_[sentence].weight(); }
  [[nodiscard]] Matrix bias(int sentence) const { return biases_[sentence]; }

 private:
  const Model& model_;
  int max_rows_;
  std::vector<float> all_biases_;
  std::vector<float> frequent_biases_;
  GatheredRows frequent_;
  std::vector<GatheredRows> own_;
  std::unique_ptr<kernels::Workspace> bias_memory_;
  std::vector<Matrix> biases_;
};

}  // namespace nmt

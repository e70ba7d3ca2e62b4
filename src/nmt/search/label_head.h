#pragma once

#include <span>
#include <vector>

#include "nmt/model/model.h"

namespace nmt {

// Chooses the likeliest label of each target feature, under the mean of the models' distributions. A special word is
// never chosen.
class LabelHead {
 public:
  LabelHead(std::span<Model* const> models, int max_rows, profiler::Profiler* profiler);

  // `outputs` has each model's decoder output. Returns [rows][features].
  [[nodiscard]] std::vector<WordId> choose(const std::vector<Matrix>& outputs);

 private:
  // A row of the top-k has the special words, and then the best other one.
  static constexpr int kPerRow = kSpecialCount + 1;

  void rank(int feature, const std::vector<Matrix>& outputs, Indices words);

  std::span<Model* const> models_;
  kernels::Backend& backend_;
  profiler::Profiler* profiler_;
  kernels::Workspace memory_;
  Matrix logits_;   // [rows, the most labels of any feature]
  Matrix mixture_;  // [rows, the most labels of any feature]
  Matrix no_bias_;
  Matrix log_probs_;
  IndexBuffer words_;
};

}  // namespace nmt

#pragma once

#include <span>
#include <vector>

#include "nmt/model/execution_context.h"
#include "nmt/model/model.h"

namespace nmt {

struct ScoredWord {
  WordId word;
  float log_prob;
};

// Each row has the special words, then the top k others, best first.
struct TopKWords {
  std::vector<ScoredWord> all;
  std::size_t per_row = 0;
  std::vector<float> attention;  // [rows, attention_per_row], if the search asked for it
  std::size_t attention_per_row = 0;

  [[nodiscard]] std::span<const ScoredWord> row(std::size_t index) const { return {&all[index * per_row], per_row}; }
};

// Finds the top k next words under the mean of the models' distributions.
class TopKHead {
 public:
  // `choices` is how many ordinary words a row gets.
  TopKHead(std::span<Model* const> models, int max_rows, int choices, profiler::Profiler* profiler);

  // Ranks the words from each model's decoder output. The models' attention weights, if they are given, come back in
  // the same download, as their mean.
  [[nodiscard]] TopKWords rank(const std::vector<Matrix>& outputs, const std::vector<Matrix>& attention);

 private:
  void rank_rows(const std::vector<Matrix>& outputs, int first, int rows);

  std::span<Model* const> models_;
  kernels::Backend& backend_;
  profiler::Profiler* profiler_;
  kernels::Workspace memory_;
  Matrix logits_;   // [some rows, V]
  Matrix mixture_;  // [some rows, V], only in an ensemble
  Matrix no_bias_;
  Matrix log_probs_;
  IndexBuffer words_;
};

}  // namespace nmt

#pragma once

#include <span>
#include <vector>

#include "nmt/model/decoder.h"
#include "nmt/translate/listed_words.h"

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
  // `choices` is how many ordinary words a row gets. A shortlist is that of the first model that has one, and the
  // softmax is then over its words alone.
  TopKHead(std::span<Model* const> models, int max_rows, int choices, bool uses_shortlist,
           profiler::Profiler* profiler);

  // Starts on a batch of sources.
  void begin(const Batch& batch);

  // Ranks the words from each model's decoder output, which has a row for each hypothesis. The models' attention
  // weights, if they are given, come back in the same download, as their mean.
  [[nodiscard]] TopKWords rank(const std::vector<Continuation>& hypotheses, const std::vector<Matrix>& outputs,
                               const std::vector<Matrix>& attention, bool needs_softmax);

 private:
  // Consecutive rows that choose among the same words.
  struct RowGroup {
    int sentence;
    int first;
    int rows;
  };

  [[nodiscard]] std::vector<RowGroup> group_rows(std::span<const Continuation> hypotheses) const;
  void compute_logits(std::size_t model, Matrix outputs, const std::vector<RowGroup>& groups);
  [[nodiscard]] Matrix bias_of(std::size_t model, const RowGroup& group) const;
  void rank_rows(std::span<const Continuation> hypotheses, const std::vector<Matrix>& outputs, int first,
                 bool needs_softmax);
  [[nodiscard]] WordId word_at(int sentence, int column) const;

  std::span<Model* const> models_;
  kernels::Backend& backend_;
  profiler::Profiler* profiler_;
  kernels::Workspace memory_;
  Matrix logits_;   // [some rows, V]
  Matrix mixture_;  // [some rows, V], only in an ensemble
  Matrix no_bias_;
  Matrix log_probs_;
  IndexBuffer words_;
  const Shortlist* shortlist_ = nullptr;
  std::vector<ListedWords> listed_;             // With a shortlist, each model has one.
  std::vector<std::vector<WordId>> own_words_;  // Each sentence has these after the frequent words.
};

}  // namespace nmt

#pragma once

#include <algorithm>
#include <span>
#include <unordered_map>
#include <vector>

#include "nmt/model/decoder.h"
#include "nmt/search/constraints.h"
#include "nmt/search/listed_words.h"

namespace nmt {

struct ScoredWord {
  WordId word;
  float log_prob;
};

// A row of the search needs the scores of its top `choices` ordinary words, and of `forced` words that it names.
struct RowSize {
  int choices = 0;
  int forced = 0;

  void include(RowSize other) { *this = {std::max(choices, other.choices), std::max(forced, other.forced)}; }
  bool operator==(const RowSize&) const = default;
};

// What one step of a search asks of the model, with a row for each hypothesis.
struct SearchStep {
  std::vector<Continuation> hypotheses;
  std::vector<std::span<const WordId>> forced;
  RowSize size;  // This is enough for every row.

  void add(Continuation hypothesis, int choices, std::span<const WordId> forced_words) {
    hypotheses.push_back(hypothesis);
    forced.push_back(forced_words);
    size.include({choices, static_cast<int>(forced_words.size())});
  }
};

// Each row has the special words, then the top k others, best first.
struct TopKWords {
  std::vector<ScoredWord> all;
  std::size_t per_row = 0;
  std::vector<float> attention;  // [rows, attention_per_row], if the search asked for it
  std::size_t attention_per_row = 0;
  std::vector<float> forced;  // [rows, forced_per_row]
  std::size_t forced_per_row = 0;
  std::vector<WordId> labels;  // [rows, features]
  std::size_t features = 0;

  [[nodiscard]] std::span<const WordId> labels_of(std::size_t index) const {
    return std::span(labels).subspan(index * features, features);
  }
  [[nodiscard]] std::span<const ScoredWord> row(std::size_t index) const { return {&all[index * per_row], per_row}; }
  [[nodiscard]] float forced_log_prob(std::size_t index, std::size_t k) const {
    return forced[index * forced_per_row + k];
  }
};

// Finds the top k next words under the mean of the models' distributions. The ranks of a split model run the same
// search together, in which each ranks its own words.
class TopKHead {
 public:
  // If a model has a shortlist, the first such serves all. The softmax is then over its words alone, and those of the
  // sentence's constraints.
  TopKHead(std::span<Model* const> models, int max_rows, RowSize max_size, profiler::Profiler* profiler);

  // Starts on a batch of sources.
  void begin(const Batch& batch, std::span<const Constraints> constraints);

  // Ranks the words from each model's decoder output, which has a row for each hypothesis. The models' attention
  // weights, if they are given, come back in the same download, as their mean.
  [[nodiscard]] TopKWords rank(const SearchStep& step, const std::vector<Matrix>& outputs,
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
  // `results` has the outputs of the whole step, of which these hypotheses are the rows from `first` on.
  void rank_rows(std::span<const Continuation> hypotheses, const std::vector<Matrix>& outputs, int first,
                 const kernels::TopK& results);
  [[nodiscard]] Indices upload_forced(const SearchStep& step);
  [[nodiscard]] WordId word_at(int sentence, int column) const;
  [[nodiscard]] int column_of(int sentence, WordId word) const;

  std::span<Model* const> models_;
  kernels::Backend& backend_;
  profiler::Profiler* profiler_;
  kernels::Workspace memory_;
  Matrix logits_;   // [some rows, V]
  Matrix mixture_;  // [some rows, V], only in an ensemble
  Matrix no_bias_;
  Matrix first_logits_;  // [rows, 1], only in a split model: the logit of the shard's first word
  Matrix log_probs_;
  IndexBuffer words_;
  Matrix forced_log_probs_;
  IndexBuffer forced_;
  const Shortlist* shortlist_ = nullptr;
  std::unordered_map<WordId, int> frequent_columns_;
  std::vector<ListedWords> listed_;             // With a shortlist, each model has one.
  std::vector<std::vector<WordId>> own_words_;  // Each sentence has these after the frequent words.
};

}  // namespace nmt

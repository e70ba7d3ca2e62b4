#include "nmt/translate/top_k_head.h"

#include <limits>

#include "kernels/host_memory.h"

namespace nmt {

TopKHead::TopKHead(std::span<Model* const> models, int max_rows, int choices, profiler::Profiler* profiler)
    : models_(models), backend_(models[0]->backend()), profiler_(profiler), memory_(backend_) {
  constexpr int kMaxLogitRows = 256;  // This bounds the memory of a wide search over a large vocabulary.
  const int words = models[0]->vocabularies().target.size();
  const int per_row = std::min(kSpecialCount + choices, words);
  if (std::int64_t{max_rows} * per_row > std::numeric_limits<int>::max())
    throw kernels::OutOfMemory("out of memory: a step of the search has over 2 billion candidates");
  logits_ = memory_.matrix(std::min(max_rows, kMaxLogitRows), words);
  log_probs_ = memory_.matrix(max_rows, per_row);
  words_ = memory_.indices(max_rows * per_row);
  for (const Model* model : models) {
    backend_.prepare_gemm(model->parameters().generator.weight->weight, logits_.rows, kernels::Purpose::inference);
  }
  if (models.size() == 1) return;
  mixture_ = memory_.matrix(logits_.rows, words);
  no_bias_ = memory_.matrix(1, words);
  backend_.zero(no_bias_);
}

TopKWords TopKHead::rank(const std::vector<Matrix>& outputs, const std::vector<Matrix>& attention) {
  const int rows = outputs[0].rows;
  for (int first = 0; first < rows; first += logits_.rows)
    rank_rows(outputs, first, std::min(logits_.rows, rows - first));

  const profiler::Scope scope(profiler_, "search");
  std::vector<float> log_probs(log_probs_.top(rows).size());
  std::vector<WordId> words(log_probs.size());
  std::vector<std::vector<float>> weights(attention.size());
  kernels::Downloads downloads{{{log_probs_.top(rows), log_probs.data()}},
                               {{words_.capacity().range(0, rows * log_probs_.cols), words.data()}}};
  for (std::size_t m = 0; m < attention.size(); ++m) {
    weights[m].resize(attention[m].size());
    downloads.matrices.emplace_back(attention[m], weights[m].data());
  }
  backend_.download_together(downloads);

  TopKWords choices{.per_row = static_cast<std::size_t>(log_probs_.cols)};
  for (std::size_t i = 0; i < words.size(); ++i) choices.all.push_back({words[i], log_probs[i]});
  if (attention.empty()) return choices;
  choices.attention_per_row = attention[0].cols;
  choices.attention.resize(attention[0].size());
  for (const std::vector<float>& of_model : weights) {
    for (std::size_t i = 0; i < of_model.size(); ++i)
      choices.attention[i] += of_model[i] / static_cast<float>(weights.size());
  }
  return choices;
}

// An ensemble's probabilities are summed, and the softmax in `log_softmax_top_k` makes that sum a mean.
void TopKHead::rank_rows(const std::vector<Matrix>& outputs, int first, int rows) {
  const bool mixes = mixture_.present();
  for (std::size_t m = 0; m < models_.size(); ++m) {
    const Generator::Parameters& generator = models_[m]->parameters().generator;
    const Parameter& projection = *generator.weight;
    {
      const profiler::Scope scope(profiler_, "generator", {2.0 * rows * static_cast<double>(projection.size())});
      backend_.gemm(outputs[m].row_range(first, rows), projection.weight, kernels::Orientation::transposed,
                    logits_.top(rows), Write::overwrite);
    }
    if (!mixes) break;
    const profiler::Scope scope(profiler_, "softmax");
    backend_.ensemble_log_softmax(logits_.top(rows), generator.bias->value(), mixture_.top(rows),
                                  m == 0 ? Write::overwrite : Write::add);
  }
  const profiler::Scope scope(profiler_, "softmax");
  backend_.log_softmax_top_k({.logits = (mixes ? mixture_ : logits_).top(rows),
                              .bias = mixes ? no_bias_ : models_[0]->parameters().generator.bias->value(),
                              .reserved = kSpecialCount,
                              .log_probs = log_probs_.row_range(first, rows),
                              .words = words_.capacity().range(first * log_probs_.cols, rows * log_probs_.cols)});
}

}  // namespace nmt

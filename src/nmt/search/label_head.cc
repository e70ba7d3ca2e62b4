#include "nmt/search/label_head.h"

#include <algorithm>

namespace nmt {

LabelHead::LabelHead(std::span<Model* const> models, int max_rows, profiler::Profiler* profiler)
    : models_(models), backend_(models[0]->backend()), profiler_(profiler), memory_(backend_) {
  const std::vector<Vocabulary>& features = models[0]->vocabularies().features[1];
  const int widest = std::ranges::max(features, {}, &Vocabulary::size).size();
  logits_ = memory_.matrix(max_rows, widest);
  mixture_ = memory_.matrix(max_rows, widest);
  no_bias_ = memory_.matrix(1, widest);
  backend_.zero(no_bias_);
  log_probs_ = memory_.matrix(max_rows, kPerRow);
  words_ = memory_.indices(max_rows * kPerRow);
  for (const Model* model : models) {
    for (const Generator::Parameters& layer : model->parameters().label_generators)
      backend_.prepare_gemm(layer.weight->weight, max_rows, kernels::Purpose::inference);
  }
}

std::vector<WordId> LabelHead::choose(const std::vector<Matrix>& outputs) {
  const profiler::Scope scope(profiler_, "labels");
  const std::vector<Vocabulary>& features = models_[0]->vocabularies().features[1];
  const int rows = outputs[0].rows;
  const Indices words = words_.capacity().range(0, rows * kPerRow);
  std::vector<WordId> labels(rows * features.size(), kUnknown);
  for (int feature = 0; feature < std::ssize(features); ++feature) {
    if (features[feature].size() == kSpecialCount) continue;  // Pruning has left it no label.
    rank(feature, outputs, words);
    const std::vector<WordId> ranked = kernels::to_host(backend_, words);
    for (int row = 0; row < rows; ++row)
      labels[row * features.size() + feature] = ranked[row * kPerRow + kSpecialCount];
  }
  return labels;
}

void LabelHead::rank(int feature, const std::vector<Matrix>& outputs, Indices words) {
  const int rows = outputs[0].rows;
  const int size = models_[0]->vocabularies().features[1][feature].size();
  const Matrix logits = logits_.top(rows).columns(0, size);
  const Matrix mixture = mixture_.top(rows).columns(0, size);
  for (std::size_t m = 0; m < models_.size(); ++m) {
    const Generator::Parameters& layer = models_[m]->parameters().label_generators[feature];
    if (profiler_ != nullptr) profiler_->count(gemm_work(backend_, layer.weight->value(), rows));
    backend_.gemm(outputs[m], layer.weight->weight, kernels::Orientation::transposed, logits, Write::overwrite);
    backend_.ensemble_log_softmax(logits, layer.bias->value(), mixture, m == 0 ? Write::overwrite : Write::add);
  }
  backend_.log_softmax_top_k({.logits = mixture,
                              .bias = no_bias_.columns(0, size),
                              .reserved = kSpecialCount,
                              .log_probs = log_probs_.top(rows),
                              .words = words,
                              .ranks_only = true});
}

}  // namespace nmt

#include "nmt/translate/ensemble.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nmt {

std::vector<std::vector<Hypothesis>> Ensemble::translate(const Batch& batch, const SearchOptions& options) {
  if (batch.empty()) return {};
  Capacity needed;
  needed.include_search(backend_, source_lengths(batch), options.beam_size);
  reserve(needed, options);
  for (Network& network : networks_) network.begin_search(batch);
  head_->begin(batch);
  const auto step = [&](const std::vector<Continuation>& hypotheses) { return next_words(hypotheses, options); };
  return beam_search(source_lengths(batch), options, step, profiler_);
}

TopKWords Ensemble::next_words(const std::vector<Continuation>& hypotheses, const SearchOptions& options) {
  std::vector<Matrix> outputs;
  std::vector<Matrix> attention;
  for (Network& network : networks_) {
    outputs.push_back(network.step(hypotheses));
    if (options.needs_attention()) attention.push_back(network.attention_weights().top(outputs[0].rows));
  }
  return head_->rank(hypotheses, outputs, attention, options.needs_softmax());
}

std::vector<double> Ensemble::score(const Batch& batch) {
  if (batch.empty()) return {};
  Capacity needed;
  needed.include(backend_, batch);
  reserve(needed, 0, uses_shortlist_);
  const profiler::Scope scope(profiler_, "scoring");
  std::vector<double> mixed;  // Each token has the log of the sum of the models' probabilities.
  for (Network& network : networks_) {
    network.score(batch);
    const std::vector<float> log_probs = network.token_log_probs();
    mixed.resize(log_probs.size(), -INFINITY);
    for (std::size_t i = 0; i < mixed.size(); ++i) {
      mixed[i] = std::max<double>(mixed[i], log_probs[i]) + std::log1p(std::exp(-std::abs(mixed[i] - log_probs[i])));
    }
  }
  std::vector<double> scores;
  auto token = mixed.begin();
  for (const int length : target_lengths(batch)) {
    scores.push_back(std::accumulate(token, token + length, -length * std::log(networks_.size())));
    token += length;
  }
  return scores;
}

void Ensemble::reserve(const Capacity& needed, const SearchOptions& options) {
  reserve(needed, options.choices(), options.uses_shortlist);
}

void Ensemble::reserve(const Capacity& needed, int needed_choices, bool uses_shortlist) {
  Capacity capacity = capacity_;
  capacity.source.include(needed.source);
  capacity.target.include(needed.target);
  const int choices = std::max(choices_, needed_choices);
  if (head_ && capacity == capacity_ && choices == choices_ && uses_shortlist == uses_shortlist_) return;
  const profiler::Scope scope(profiler_, "planning");
  head_.reset();
  networks_.clear();
  for (Model* model : models_) networks_.emplace_back(*model, capacity, kernels::Purpose::inference, profiler_);
  head_ = std::make_unique<TopKHead>(models_, capacity.target.width, choices, uses_shortlist, profiler_);
  capacity_ = capacity;
  choices_ = choices;
  uses_shortlist_ = uses_shortlist;
}

}  // namespace nmt

#include "nmt/search/ensemble.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nmt {

std::vector<std::vector<Hypothesis>> Ensemble::translate(const Batch& batch, const SearchOptions& options,
                                                         std::span<const Constraints> constraints) {
  if (batch.empty()) return {};
  Capacity needed;
  needed.include_search(backend_, source_lengths(batch), options.width());
  reserve(needed, largest_row(options, constraints));
  for (Network& network : networks_) network.begin_search(batch);
  head_->begin(batch, constraints);
  const auto next = [&](const SearchStep& step) { return next_words(step, options); };
  std::vector<std::vector<Hypothesis>> found =
      beam_search(source_lengths(batch), options, next, constraints, profiler_);
  // One step's labels belong to no word. See TargetLabels.
  const int features = vocabularies().feature_count(1);
  for (std::vector<Hypothesis>& of_sentence : found) {
    for (Hypothesis& hypothesis : of_sentence) {
      const auto spare = vocabularies().shifts_labels ? hypothesis.labels.begin() : hypothesis.labels.end() - features;
      hypothesis.labels.erase(spare, spare + features);
    }
  }
  return found;
}

TopKWords Ensemble::next_words(const SearchStep& step, const SearchOptions& options) {
  std::vector<Matrix> outputs;
  std::vector<Matrix> attention;
  for (Network& network : networks_) {
    outputs.push_back(network.step(step.hypotheses));
    if (options.needs_attention()) attention.push_back(network.attention_weights().top(outputs[0].rows));
  }
  TopKWords choices = head_->rank(step, outputs, attention, options.needs_softmax());
  if (!label_head_) return choices;
  choices.features = vocabularies().feature_count(1);
  const bool has_no_word_yet = vocabularies().shifts_labels && step.hypotheses[0].parent == kNoIndex;
  choices.labels =
      has_no_word_yet ? std::vector(step.hypotheses.size() * choices.features, kBos) : label_head_->choose(outputs);
  return choices;
}

std::vector<double> Ensemble::score(const Batch& batch) {
  if (batch.empty()) return {};
  Capacity needed;
  needed.include(backend_, batch);
  reserve(needed, {});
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

void Ensemble::reserve(const Capacity& needed, RowSize needed_row) {
  Capacity capacity = capacity_;
  capacity.source.include(needed.source);
  capacity.target.include(needed.target);
  RowSize row = row_;
  row.include(needed_row);
  if (head_ && capacity == capacity_ && row == row_) return;
  const profiler::Scope scope(profiler_, "planning");
  head_.reset();
  label_head_.reset();
  networks_.clear();
  for (Model* model : models_) networks_.emplace_back(*model, capacity, kernels::Purpose::inference, profiler_);
  head_ = std::make_unique<TopKHead>(models_, capacity.target.width, row, profiler_);
  if (vocabularies().feature_count(1) > 0)
    label_head_ = std::make_unique<LabelHead>(models_, capacity.target.width, profiler_);
  capacity_ = capacity;
  row_ = row;
}

}  // namespace nmt

#include "nmt/translate/translator.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nmt {

std::vector<Batch> search_batches(Batch sentences, int batch_size) {
  constexpr std::ptrdiff_t kUsualLength = 100;
  std::ranges::stable_sort(sentences, std::greater{}, [](const Example& example) { return example.source.size(); });
  std::vector<Batch> batches;
  for (auto first = sentences.begin(); first != sentences.end(); first += std::ssize(batches.back())) {
    // Every sentence has room for attention over the longest, so very long ones go in small batches.
    const auto most = std::clamp<std::ptrdiff_t>(batch_size * kUsualLength / std::ssize(first->source), 1, batch_size);
    batches.emplace_back(first, first + std::min(most, sentences.end() - first));
  }
  return batches;
}

std::vector<std::vector<Hypothesis>> Translator::translate(const Batch& batch, const SearchOptions& options) {
  if (batch.empty()) return {};
  Capacity needed = capacity_;
  needed.include_search(backend_, source_lengths(batch), options.beam_size);
  make_room(needed, std::max(beam_size_, options.beam_size));
  for (Network& network : networks_) network.begin_search(batch);
  const auto step = [&](const std::vector<Continuation>& hypotheses) {
    return next_words(hypotheses, options.needs_attention());
  };
  return beam_search(source_lengths(batch), options, step, profiler_);
}

WordChoices Translator::next_words(const std::vector<Continuation>& hypotheses, bool with_attention) {
  std::vector<Matrix> outputs;
  for (Network& network : networks_) outputs.push_back(network.step(hypotheses));
  WordChoices choices = ranker_->rank(outputs);
  if (!with_attention) return choices;

  const profiler::Scope scope(profiler_, "search");
  choices.attention_per_row = capacity_.source.steps;
  choices.attention.resize(hypotheses.size() * choices.attention_per_row);
  for (const Network& network : networks_) {
    const std::vector<float> weights = to_host(backend_, network.attention_weights().top(outputs[0].rows));
    for (std::size_t i = 0; i < weights.size(); ++i)
      choices.attention[i] += weights[i] / static_cast<float>(networks_.size());
  }
  return choices;
}

std::vector<double> Translator::score(const Batch& batch) {
  if (batch.empty()) return {};
  Capacity needed = capacity_;
  needed.include(backend_, batch);
  make_room(needed, beam_size_);
  const profiler::Scope scope(profiler_, "scoring");
  std::vector<double> mixed;  // for each token, the log of the sum of the models' probabilities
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

void Translator::make_room(const Capacity& capacity, int beam_size) {
  if (ranker_ && capacity == capacity_ && beam_size == beam_size_) return;
  const profiler::Scope scope(profiler_, "planning");
  ranker_.reset();
  networks_.clear();
  for (Model* model : models_) networks_.emplace_back(*model, capacity, kernels::Purpose::inference, profiler_);
  ranker_ = std::make_unique<WordRanker>(models_, capacity.target.width, beam_size, profiler_);
  capacity_ = capacity;
  beam_size_ = beam_size;
}

}  // namespace nmt

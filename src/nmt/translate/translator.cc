#include "nmt/translate/translator.h"

namespace nmt {

std::vector<Hypothesis> Translator::translate(const Batch& batch, const SearchOptions& options) {
  if (batch.empty()) return {};
  Capacity needed = capacity_;
  needed.include_search(model_.backend(), batch, options.beam_size);
  Network& network = network_for(needed);
  network.begin_search(batch);
  return beam_search(
      static_cast<int>(batch.size()), options,
      [&](const std::vector<Continuation>& hypotheses) { return network.next_words(hypotheses); }, profiler_);
}

std::vector<double> Translator::score(const Batch& batch) {
  if (batch.empty()) return {};
  Capacity needed = capacity_;
  needed.include(model_.backend(), batch);
  Network& network = network_for(needed);
  const profiler::Scope scope(profiler_, "scoring");
  network.score(batch);
  return network.sentence_log_probs();
}

Network& Translator::network_for(const Capacity& capacity) {
  if (network_ && capacity == capacity_) return *network_;
  const profiler::Scope scope(profiler_, "planning");
  capacity_ = capacity;
  return network_.emplace(model_, capacity, kernels::Purpose::inference, profiler_);
}

}  // namespace nmt

#include "nmt/train/cluster_facts.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace nmt {
namespace {

// Returns the mean number of distinct words on one side of a batch, from a few batches all over the corpus.
double distinct_words(const Batches& batches, std::span<const WordId> Example::* side) {
  constexpr int kMostBatches = 32;
  const int count = std::min(batches.size(), kMostBatches);
  double total = 0;
  for (int i = 0; i < count; ++i) {
    const auto index = static_cast<int>((2 * std::int64_t{i} + 1) * batches.size() / (2 * std::int64_t{count}));
    const std::vector<WordId> words = words_of({batches[index]}, side, {});
    total += static_cast<double>(std::set(words.begin(), words.end()).size());
  }
  return total / count;
}

}  // namespace

Link measure_link(Ranks& ranks) {
  // Of a few tries, the quickest has met no other program, and finds TCP's window open.
  const auto seconds_of = [&](int tries, const auto& work) {
    double least = INFINITY;
    for (int i = 0; i < tries; ++i) {
      ranks.barrier();
      const profiler::Stopwatch watch;
      work();
      least = std::min(least, std::ranges::max(ranks.all_gather_values(watch.seconds())));
    }
    return least;
  };
  constexpr int kBarriers = 4;
  const double delay = seconds_of(8,
                                  [&] {
                                    for (int i = 0; i < kBarriers; ++i) ranks.barrier();
                                  }) /
                       kBarriers;

  constexpr double kEnoughSeconds = 0.1;
  constexpr std::size_t kMostValues = std::size_t{1} << 22U;
  std::vector<float> values(std::size_t{1} << 15U);
  const auto all_reduce = [&] {
    ranks.start_all_reduce(values);
    ranks.barrier();
  };
  const auto bytes = [&] { return sizeof(float) * static_cast<double>(values.size()); };
  const auto delays = [&] { return (all_reduce_delays(bytes(), ranks.size()) + 1) * delay; };
  while (values.size() < kMostValues && seconds_of(1, all_reduce) < kEnoughSeconds + 2 * delays())
    values.resize(2 * values.size());
  const double seconds = seconds_of(2, all_reduce);
  return {all_reduce_bytes(bytes(), ranks.size()) / std::max(seconds - delays(), seconds / 4), delay};
}

ExchangeSizes size_exchange(const Learner& learner, int sampled_words) {
  const ModelParameters& parameters = learner.model().parameters();
  const double source_words = distinct_words(learner.batches(), &Example::source);
  const double target_words = distinct_words(learner.batches(), &Example::target);
  ExchangeSizes exchange{.output = sizeof(float) * static_cast<double>(parameters.options.rnn_size)};
  for (const Parameter& parameter : parameters.all) {
    if (parameter.frozen()) continue;
    ++exchange.tensors;
    const double row = sizeof(float) * static_cast<double>(parameter.values_per_word());
    const auto rows = static_cast<double>(parameter.shape[0]);
    const bool is_sampled = sampled_words > 0 && parameter.group == OptimizerGroup::output;
    const double bytes = row * (is_sampled ? std::min(rows, target_words + sampled_words) : rows);
    if (&parameter == parameters.encoder.input.words) {
      exchange.source_rows = row * source_words;
      exchange.source_table = bytes;
    } else if (&parameter == parameters.decoder.input.words) {
      exchange.target_rows = row * target_words;
      (&parameter == parameters.generator.weight ? exchange.tied_embedding : exchange.target_table) = bytes;
    } else if (parameter.group == OptimizerGroup::output) {
      exchange.generator += bytes;
    } else {
      (parameter.stage == Stage::encoder ? exchange.encoder : exchange.decoder) += bytes;
    }
  }
  return exchange;
}

}  // namespace nmt

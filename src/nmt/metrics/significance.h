#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "kernels/random.h"

// How far a corpus score can be trusted. A Metric is the counts of one sentence, which add up to those of a corpus. The
// draws are hashes of their numbers, so every run gives the same result.
namespace nmt {

template <class Metric>
[[nodiscard]] double corpus_score(const std::vector<Metric>& sentences) {
  Metric sum;
  for (const Metric& sentence : sentences) sum += sentence;
  return sum.score();
}

struct ScoreRange {
  double low = 0;
  double high = 0;
};

// Returns the range of 95% of the scores that other sentences of this kind would give, by the bootstrap (Koehn, 2004).
template <class Metric>
[[nodiscard]] ScoreRange bootstrap_interval(const std::vector<Metric>& sentences) {
  constexpr std::uint64_t kResamples = 1000;
  std::vector<double> scores;
  for (std::uint64_t resample = 0; resample < kResamples; ++resample) {
    Metric sum;
    for (std::uint64_t i = 0; i < sentences.size(); ++i)
      sum += sentences[kernels::hash_counters({resample, i}) % sentences.size()];
    scores.push_back(sum.score());
  }
  std::ranges::sort(scores);
  return {scores[kResamples / 40], scores[kResamples - 1 - kResamples / 40]};
}

// Returns how often two systems would lie at least this far apart if chance decided which wrote each translation. That
// is the p-value of approximate randomisation (Riezler and Maxwell, 2005).
template <class Metric>
[[nodiscard]] double paired_p_value(const std::vector<Metric>& first, const std::vector<Metric>& second) {
  constexpr std::uint64_t kTrials = 10'000;
  const double distance = std::abs(corpus_score(first) - corpus_score(second));
  double as_far = 1;
  for (std::uint64_t trial = 0; trial < kTrials; ++trial) {
    std::array<Metric, 2> sums;
    for (std::uint64_t i = 0; i < first.size(); ++i) {
      const std::uint64_t side = kernels::hash_counters({trial, i}) >> 63U;
      sums[side] += first[i];
      sums[1 - side] += second[i];
    }
    if (std::abs(sums[0].score() - sums[1].score()) >= distance) ++as_far;
  }
  return as_far / (kTrials + 1);
}

}  // namespace nmt

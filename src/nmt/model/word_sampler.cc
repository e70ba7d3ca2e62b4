#include "nmt/model/word_sampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/random.h"

namespace nmt {

WordSampler::WordSampler(const std::vector<std::int64_t>& counts, int size)
    : size_(size), by_frequency_(counts.size()) {
  std::iota(by_frequency_.begin(), by_frequency_.end(), 0);
  std::ranges::stable_sort(by_frequency_, std::greater{}, [&](WordId word) { return counts[word]; });
  for (const std::int64_t count : counts) {
    const double root = std::sqrt(static_cast<double>(std::max<std::int64_t>(count, 1)));
    masses_.push_back(std::llround(16 * root * std::sqrt(root)));
  }
}

WordSample WordSampler::draw(const std::vector<WordId>& needed, std::uint64_t key) const {
  std::vector<std::int32_t> weights(masses_.size());  // [V]
  for (const WordId word : needed) weights[word] = 1;
  std::vector<WordId> others;
  std::int64_t mass_left = 0;
  for (const WordId word : by_frequency_) {
    if (weights[word] != 0) continue;
    others.push_back(word);
    mass_left += masses_[word];
  }

  std::size_t end = 0;
  for (std::size_t runs_left = std::min<std::size_t>(size_, others.size()); runs_left > 0; --runs_left) {
    const std::size_t first = end;
    const std::int64_t wanted = mass_left / static_cast<std::int64_t>(runs_left);
    std::int64_t mass = 0;
    do {
      mass += masses_[others[end++]];
    } while (mass < wanted && others.size() - end >= runs_left);
    mass_left -= mass;
    const std::size_t length = end - first;
    weights[others[first + kernels::hash_counters({key, runs_left}) % length]] = static_cast<std::int32_t>(length);
  }

  WordSample sample;
  for (WordId word = 0; word < std::ssize(weights); ++word) {
    if (weights[word] == 0) continue;
    sample.words.push_back(word);
    sample.weights.push_back(weights[word]);
  }
  return sample;
}

}  // namespace nmt

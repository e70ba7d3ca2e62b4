#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "nmt/base/ranks.h"
#include "nmt/text/vocabulary.h"

namespace nmt {

// The range of the target words that one rank of a split model holds. The ranks' ranges are in order, and differ in
// size by at most one word.
struct Shard {
  WordId first = 0;
  int words = 0;

  [[nodiscard]] static Shard of(int rank, const Ranks& ranks, std::int64_t vocabulary_size) {
    const auto start = [&](int one) { return static_cast<WordId>(vocabulary_size * one / ranks.size()); };
    return {start(rank), start(rank + 1) - start(rank)};
  }

  [[nodiscard]] WordId end() const { return first + words; }
  [[nodiscard]] bool has(WordId word) const { return word >= first && word < end(); }
};

// Returns log(exp(a) + exp(b)), by which the shards' sums of a softmax are joined.
[[nodiscard]] inline double log_add_exp(double a, double b) {
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

}  // namespace nmt

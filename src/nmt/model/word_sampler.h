#pragma once

#include <cstdint>
#include <vector>

#include "nmt/text/vocabulary.h"

namespace nmt {

// Words that stand in for the whole vocabulary in a softmax.
struct WordSample {
  std::vector<WordId> words;
  std::vector<std::int32_t> weights;  // how many words each stands for, itself included
};

// Stratified sampling. The words that are not needed, most frequent first, are cut into runs of about equal
// count^0.75, and one word is drawn evenly from each run. Weighted by the runs' lengths, a sum over the sample is an
// unbiased estimate of the sum over the vocabulary. Frequent words, which would add most variance, have short runs.
class WordSampler {
 public:
  // `counts` is by word.
  WordSampler(const std::vector<std::int64_t>& counts, int size);

  // The needed words, which may repeat, and `size` others or else all that there are. The key decides the draw.
  [[nodiscard]] WordSample draw(const std::vector<WordId>& needed, std::uint64_t key) const;

 private:
  int size_;
  std::vector<WordId> by_frequency_;
  std::vector<std::int64_t> masses_;  // by word; whole numbers, so that every machine cuts the same runs
};

}  // namespace nmt

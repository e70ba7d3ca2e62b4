#pragma once

#include <cstdint>
#include <vector>

#include "nmt/text/vocabulary.h"

namespace nmt {

// Words that stand in for the whole vocabulary in a softmax.
struct WordSample {
  std::vector<WordId> words;
  std::vector<std::int32_t> weights;  // Each word stands for this many, itself included.
};

// Draws a stratified sample. The words that are not needed, most frequent first, are cut into buckets of about equal
// unigram^0.75 mass, and one word is drawn uniformly from each. Weighted by the buckets' sizes, a sum over the sample
// is an unbiased estimate of the sum over the vocabulary. Frequent words, which would add most variance, have small
// buckets.
class WordSampler {
 public:
  // `counts` is indexed by word id.
  WordSampler(const std::vector<std::int64_t>& counts, int size);

  // Returns the needed words, which may repeat, and `size` others or else all that there are. The key decides the draw.
  [[nodiscard]] WordSample draw(const std::vector<WordId>& needed, std::uint64_t key) const;

 private:
  int size_;
  std::vector<WordId> by_frequency_;
  std::vector<std::int64_t> masses_;  // The masses are whole numbers, so that every machine cuts the same buckets.
};

}  // namespace nmt

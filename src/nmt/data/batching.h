#pragma once

#include <cstdint>
#include <vector>

#include "nmt/data/corpus.h"

namespace nmt {

struct BatchOptions {
  int max_batch_size = 64;
  int max_tokens = 0;
  bool uneven_batches = false;
};

// A corpus cut into batches of similar lengths. Their contents are fixed; only their order changes between epochs.
class Batches {
 public:
  // The seed decides which pairs of equal lengths meet.
  Batches(Corpus corpus, const BatchOptions& options, std::uint64_t seed);

  [[nodiscard]] int size() const { return static_cast<int>(starts_.size()) - 1; }
  [[nodiscard]] Batch operator[](int index) const;
  [[nodiscard]] const Corpus& corpus() const { return corpus_; }

  [[nodiscard]] TokenCounts tokens() const { return corpus_.tokens(); }

  // The order in which an epoch takes the batches.
  [[nodiscard]] std::vector<int> order(int epoch) const;

 private:
  Corpus corpus_;
  std::uint64_t seed_;
  std::vector<int> pairs_;   // sorted by source length, then by target length
  std::vector<int> starts_;  // of each batch in `pairs_`, then the total
};

}  // namespace nmt

#pragma once

#include <cstdint>
#include <vector>

#include "nmt/data/corpus.h"

namespace nmt {

struct BatchOptions {
  int max_batch_size = 64;
  int max_tokens = 0;
  bool uneven_batches = false;
  bool sort = true;
  int accum_count = 1;
  int ranks = 1;  // This many processes divide each update.
};

// A corpus cut into batches. Their contents are fixed; only their order changes between epochs.
class Batches {
 public:
  // The seed decides which pairs meet: among those of equal lengths, unless they are not sorted.
  Batches(Corpus corpus, const BatchOptions& options, std::uint64_t seed);

  [[nodiscard]] int size() const { return static_cast<int>(starts_.size()) - 1; }
  [[nodiscard]] Batch operator[](int index) const;
  [[nodiscard]] const Corpus& corpus() const { return corpus_; }

  [[nodiscard]] TokenCounts tokens() const { return corpus_.tokens(); }

  [[nodiscard]] std::span<const int> pairs(int index) const {
    return {pairs_.begin() + starts_[index], pairs_.begin() + starts_[index + 1]};
  }

  // Returns what source_lengths and target_lengths would for that batch, without touching its words.
  [[nodiscard]] std::pair<std::vector<int>, std::vector<int>> lengths(int index) const;

  [[nodiscard]] int group_size() const { return group_size_; }
  // An update takes a group of `accum_count` times `ranks` batches of similar size. One group may have fewer.
  [[nodiscard]] int groups() const { return (size() + group_size_ - 1) / group_size_; }
  [[nodiscard]] std::span<const int> group(int index) const;
  [[nodiscard]] TokenCounts group_tokens(int index) const;
  [[nodiscard]] BatchShape group_shape(int index) const;
  // Returns the order in which an epoch takes the groups.
  [[nodiscard]] std::vector<int> order(int epoch) const;

 private:
  struct Lengths {
    std::uint16_t source = 0;
    std::uint16_t target = 0;
  };

  void arrange_pairs(bool sort);
  [[nodiscard]] TokenCounts batch_tokens(int index) const;

  Corpus corpus_;
  std::uint64_t seed_;
  std::vector<int> pairs_;        // If the pairs are sorted, it is by source length, then by target length.
  std::vector<Lengths> lengths_;  // The lengths follow the order of `pairs_`.
  std::vector<int> starts_;       // Each batch starts there in `pairs_`, and the last entry is the total.
  int group_size_;
  std::vector<int> grouped_;  // The batches are listed group after group.
};

}  // namespace nmt

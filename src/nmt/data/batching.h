#pragma once

#include <cstdint>
#include <vector>

#include "nmt/data/corpus.h"
#include "nmt/data/corpus_mix.h"

namespace nmt {

struct BatchOptions {
  int max_batch_size = 64;
  int max_tokens = 0;
  bool uneven_batches = false;
  bool sort = true;
  int accum_count = 1;
  int ranks = 1;  // This many processes divide each update.
  // With a weight for each of the corpus's files, none of which may be empty, every update is of one file.
  std::vector<double> corpus_weights;
  Sampling sampling;
  int curriculum = 0;  // Up to this epoch, short sources come first.
};

// A corpus cut into batches. Their contents are fixed; an epoch only chooses among them, and orders them.
class Batches {
 public:
  // The seed decides which pairs meet: among those of equal lengths, unless they are not sorted.
  Batches(Corpus corpus, const BatchOptions& options, std::uint64_t seed);

  [[nodiscard]] int size() const { return static_cast<int>(starts_.size()) - 1; }
  [[nodiscard]] Batch operator[](int index) const;
  [[nodiscard]] const Corpus& corpus() const { return corpus_; }

  // Returns the first batch of each file that has a weight, or else of the whole corpus, and then the total.
  [[nodiscard]] const std::vector<int>& file_starts() const { return file_starts_; }
  [[nodiscard]] TokenCounts batch_tokens(int index) const;

  [[nodiscard]] std::span<const int> pairs(int index) const {
    return {pairs_.begin() + starts_[index], pairs_.begin() + starts_[index + 1]};
  }

  // Returns what source_lengths and target_lengths would for that batch, without touching its words.
  [[nodiscard]] std::pair<std::vector<int>, std::vector<int>> lengths(int index) const;

  [[nodiscard]] int group_size() const { return group_size_; }
  // An update takes a group of `accum_count` times `ranks` batches of similar size. One group of each file
  // may have fewer.
  [[nodiscard]] int groups() const { return static_cast<int>(group_starts_.size()) - 1; }
  [[nodiscard]] std::span<const int> group(int index) const;
  [[nodiscard]] TokenCounts group_tokens(int index) const;
  [[nodiscard]] BatchShape group_shape(int index) const;

  // Every epoch has this many updates.
  [[nodiscard]] int updates() const { return mix_.updates(); }
  [[nodiscard]] const CorpusMix& mix() const { return mix_; }
  [[nodiscard]] TokenCounts epoch_tokens(int epoch) const;
  // Counts each target word, and EOS, in as many pairs as the corpus has, or in a million, with the files in the
  // proportions in which training draws them.
  [[nodiscard]] std::vector<std::int64_t> count_target_words(int vocabulary_size) const;
  // Returns the groups of an epoch, in the order in which it takes them.
  [[nodiscard]] std::vector<int> order(int epoch) const;

 private:
  struct Lengths {
    std::uint16_t source = 0;
    std::uint16_t target = 0;
  };

  void arrange_pairs(bool sort, const std::vector<int>& file_ends);
  void form_groups(const std::vector<int>& file_ends, const BatchOptions& options);

  Corpus corpus_;
  std::uint64_t seed_;
  std::vector<int> pairs_;        // If the pairs are sorted, it is by source length, then by target length.
  std::vector<Lengths> lengths_;  // The lengths follow the order of `pairs_`.
  std::vector<int> starts_;       // Each batch starts there in `pairs_`, and the last entry is the total.
  int group_size_;
  int curriculum_;
  std::vector<int> grouped_;       // The batches are listed group after group.
  std::vector<int> group_starts_;  // Each group starts there in `grouped_`, and the last entry is the total.
  std::vector<int> file_starts_{0};
  CorpusMix mix_;
};

}  // namespace nmt

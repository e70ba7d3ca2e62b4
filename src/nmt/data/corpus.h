#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include "nmt/data/batch.h"
#include "nmt/data/pair_encoder.h"

namespace nmt {

// A corpus's pairs, in memory or in a file. Side 0 is the source, and side 1 the target.
struct PairStore {
  virtual ~PairStore() = default;

  [[nodiscard]] virtual Batch batch(std::span<const int> pairs) const = 0;
  // Returns the targets of the pairs from `first` up to `end`, one after the other.
  [[nodiscard]] virtual std::vector<WordId> targets(int first, int end) const = 0;

  std::array<std::vector<std::uint16_t>, 2> lengths;
  TokenCounts tokens;
  double epochs = 1;           // A store that has several versions of each pair holds the pairs of this many epochs.
  std::vector<int> file_ends;  // Each file's pairs end there. A data file does not keep its files apart, and has none.
  std::vector<std::string> references;
  std::string fingerprint;
  std::array<UnknownTokens, 2> unknown;  // A data file of the first text rules has no counts here.
};

// Sentence pairs as word ids. Copies share them.
class Corpus {
 public:
  explicit Corpus(std::shared_ptr<const PairStore> store) : store_(std::move(store)) {}

  // Reads the pairs into memory. See encode_pairs.
  static Corpus read(PairReader& pairs, const CorpusOptions& options, EncodingPlan plan, Vocabularies& vocabularies,
                     Log& log);

  // Returns the targets as they were written, if the corpus was read with its references.
  [[nodiscard]] const std::vector<std::string>& references() const { return store_->references; }
  [[nodiscard]] int size() const { return static_cast<int>(store_->lengths[0].size()); }
  [[nodiscard]] int length(int pair, int side) const { return store_->lengths[side][pair]; }
  [[nodiscard]] TokenCounts tokens() const { return store_->tokens; }
  [[nodiscard]] double epochs() const { return store_->epochs; }
  [[nodiscard]] const std::vector<int>& file_ends() const { return store_->file_ends; }
  [[nodiscard]] int longest_source() const { return std::ranges::max(store_->lengths[0]); }
  [[nodiscard]] const UnknownTokens& unknown(int side) const { return store_->unknown[side]; }
  [[nodiscard]] Batch batch(std::span<const int> pairs) const { return store_->batch(pairs); }
  // Returns how often each word, and EOS, occurs in a target from `first` up to `end` on average. Of more than
  // `max_pairs` pairs it reads that many, in short runs that are spread evenly.
  [[nodiscard]] std::vector<double> target_words_per_pair(int vocabulary_size, int first, int end, int max_pairs) const;

  // The fingerprint changes with any id, length or line number.
  [[nodiscard]] const std::string& fingerprint() const { return store_->fingerprint; }

 private:
  std::shared_ptr<const PairStore> store_;
};

}  // namespace nmt

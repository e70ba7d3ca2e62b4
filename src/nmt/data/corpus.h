#pragma once

#include <memory>
#include <string>
#include <vector>

#include "nmt/data/batch.h"
#include "nmt/data/pair_encoder.h"

namespace nmt {

// A corpus's arrays, in memory or in a mapped file. See EncodedPairs.
struct CorpusArrays {
  virtual ~CorpusArrays() = default;

  // The corpus calls this before a sentence is used.
  virtual void check(std::span<const WordId> /*sentence*/, int /*side*/) const {}

  std::array<std::span<const WordId>, 2> words;
  std::array<std::span<const std::int64_t>, 2> ends;
  std::span<const std::int64_t> lines;
  std::vector<std::string> references;
  std::string fingerprint;
};

// Sentence pairs as word ids. Copies share them.
class Corpus {
 public:
  explicit Corpus(std::shared_ptr<const CorpusArrays> arrays) : arrays_(std::move(arrays)) {}

  // Reads the pairs into memory. See encode_pairs.
  static Corpus read(PairReader& pairs, const CorpusOptions& options, Reading how, Vocabularies& vocabularies,
                     Log& log);

  // Returns a pair's target as it was written, if the corpus was read with its references.
  [[nodiscard]] const std::string& reference(int pair) const { return arrays_->references.at(pair); }
  [[nodiscard]] int size() const { return static_cast<int>(arrays_->lines.size()); }
  [[nodiscard]] Example operator[](int pair) const {
    return {sentence(pair, 0), sentence(pair, 1), arrays_->lines[pair]};
  }
  // Returns the length of the source (side 0) or the target (side 1). It does not touch the words.
  [[nodiscard]] int length(int pair, int side) const {
    return static_cast<int>(arrays_->ends[side][pair] - (pair == 0 ? 0 : arrays_->ends[side][pair - 1]));
  }
  [[nodiscard]] TokenCounts tokens() const {
    return {std::ssize(arrays_->words[0]), std::ssize(arrays_->words[1]) + size()};
  }
  [[nodiscard]] Batch batch(std::span<const int> pairs) const;

  // The fingerprint changes with any id, length or line number.
  [[nodiscard]] const std::string& fingerprint() const { return arrays_->fingerprint; }

 private:
  [[nodiscard]] std::span<const WordId> sentence(int pair, int side) const;

  std::shared_ptr<const CorpusArrays> arrays_;
};

}  // namespace nmt

#pragma once

#include <array>
#include <vector>

#include "nmt/data/corpus.h"

namespace nmt {

struct MadePair {
  std::array<std::vector<WordId>, 2> words;
  std::int64_t line = 0;
};

// The pairs of a corpus, of which some are replaced and some are new.
struct AugmentedPairs final : PairStore {
  explicit AugmentedPairs(Corpus corpus);

  // Both append a pair. The first takes it from the original.
  void add(int origin);
  void add(MadePair pair);
  // Call it after the pairs of each of the original's files.
  void end_file();
  // Call it after the last file.
  void set_fingerprint();

  [[nodiscard]] Batch batch(std::span<const int> pairs) const override;
  [[nodiscard]] std::vector<WordId> targets(int first, int end) const override;

  Corpus original;
  std::vector<MadePair> made;
  std::vector<int> origins;  // [pairs] the index in `original`, or the complement of that in `made`
};

}  // namespace nmt

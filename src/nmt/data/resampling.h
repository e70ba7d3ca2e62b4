#pragma once

#include <cstdint>
#include <vector>

#include "nmt/data/corpus.h"

namespace nmt {

// One file's pairs, as a model is to see them.
struct CorpusPart {
  Corpus corpus;
  int first = 0;
  int end = 0;
  std::vector<WordId> tags;  // These follow each source.
  double repeats = 1;        // The part's pairs come this many times as often as those of a part that has 1.
};

// Returns a part for each of the corpus's files.
[[nodiscard]] std::vector<CorpusPart> parts_of(const Corpus& corpus);

// Joins the parts into a corpus that has a file for each. With subword dropout it has several versions of every pair,
// which are made as they are read. An epoch of it is as long as the parts are together, so batches mix all parts.
[[nodiscard]] Corpus resampled(std::vector<CorpusPart> parts, const Vocabularies& vocabularies,
                               double subword_dropout = 0, std::uint64_t seed = 0);

}  // namespace nmt

#pragma once

#include "nmt/data/corpus.h"

namespace nmt {

struct CorpusSplit {
  Corpus train;
  Corpus held_out;  // These pairs have their references.
};

// Takes up to so many sources out of a corpus, with one pair for each pair of languages that has them. `languages` has
// an entry for each file. Other pairs with one of those sources are left out of both parts, and training keeps at least
// three quarters. Throws if that leaves none to hold out.
[[nodiscard]] CorpusSplit hold_out(const Corpus& corpus, int pairs, const std::vector<Languages>& languages,
                                   const Vocabularies& vocabularies);

// Returns the pairs whose targets the other corpus does not have.
[[nodiscard]] Corpus without_targets_of(const Corpus& corpus, const Corpus& other);

}  // namespace nmt

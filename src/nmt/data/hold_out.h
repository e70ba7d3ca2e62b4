#pragma once

#include "nmt/data/corpus.h"

namespace nmt {

struct CorpusSplit {
  Corpus train;
  Corpus held_out;  // These pairs have their references.
};

// Takes up to so many pairs out of a corpus. Other pairs with one of their sources are left out of both parts, and
// training keeps at least three quarters. Throws if that leaves none to hold out.
[[nodiscard]] CorpusSplit hold_out(const Corpus& corpus, int pairs, const Vocabularies& vocabularies);

}  // namespace nmt

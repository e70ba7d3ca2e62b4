#pragma once

#include <cstdint>

#include "nmt/data/corpus.h"

namespace nmt {

struct CorpusSplit {
  Corpus train;
  Corpus held_out;  // These pairs have their references.
};

// Takes so many pairs out of a corpus, evenly from all its parts. It prefers those whose source comes only once,
// since training would otherwise have seen it. Throws if that is more than half of the corpus.
[[nodiscard]] CorpusSplit hold_out(const Corpus& corpus, int pairs, const Vocabularies& vocabularies,
                                   std::uint64_t seed);

}  // namespace nmt

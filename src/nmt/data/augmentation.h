#pragma once

#include <cstdint>

#include "nmt/base/log.h"
#include "nmt/data/corpus.h"

namespace nmt {

// Returns the corpus with what whole sentences do not teach. In some pairs, aligned words become marks on both sides,
// if the vocabularies have those. Some aligned words and phrases become pairs of their own, at the end of their file.
// The result is a function of the corpus and the seed, and so a stopped run resumes on it.
[[nodiscard]] Corpus augmented(const Corpus& corpus, const Vocabularies& vocabularies, std::uint64_t seed, Log& log);

}  // namespace nmt

#pragma once

#include <cstdint>

#include "nmt/base/log.h"
#include "nmt/data/corpus.h"

namespace nmt {

// Returns a word list in which every second entry is made up, from the start of one entry and the end of another of its
// file. The two have the same letters and the same symbols on both sides of the cut, so the new entry follows the
// list's rules. A model can then no longer learn a short list by heart. The result is a function of the corpus and the
// seed.
[[nodiscard]] Corpus spliced(const Corpus& corpus, std::uint64_t seed, Log& log);

}  // namespace nmt

#pragma once

#include "nmt/search/beam_search.h"
#include "nmt/translate/sentence.h"

namespace nmt {

// Spells a hypothesis of this sentence, with its prefix and its slots as they were given.
[[nodiscard]] TextHypothesis detokenize(Hypothesis hypothesis, const Sentence& sentence,
                                        const Vocabularies& vocabularies, const PreparedCall& call);

}  // namespace nmt

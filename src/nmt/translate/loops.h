#pragma once

#include <string>

#include "nmt/search/beam_search.h"
#include "nmt/translate/sentence.h"

namespace nmt {

// Keeps one copy of any words that a hypothesis says over and over, unless the source repeats itself too. Returns the
// first such words, or nothing. The prefix and the terms stay as they are.
std::string remove_loops(Hypothesis& hypothesis, const Sentence& sentence, const Vocabularies& vocabularies);

}  // namespace nmt

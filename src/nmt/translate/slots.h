#pragma once

#include <span>
#include <vector>

#include "nmt/translate/sentence.h"

namespace nmt {

// Makes slots of a sentence's terms and of those spans that read as words, and hides the other spans. The sentence must
// have its text and its spelling, and both lists count in that text.
void add_slots(std::span<const Span> spans, std::span<const TermMatch> terms, Sentence& sentence);

// Gives a sentence its prefix. A span that the prefix holds needs no other place.
void set_prefix(std::string prefix, Sentence& sentence);

// Finds in each hypothesis the slots that were read as written, and drops the hypotheses that lack one. If the best
// lacks any, those slots get stand-ins, or with `is_last_try` all of them do, and the result is false. So it is if
// the best has no word besides its spans, which are then hidden.
[[nodiscard]] bool settle_slots(Sentence& sentence, const Segmenter& target_segmenter, bool is_last_try);

}  // namespace nmt

#pragma once

#include <string>
#include <vector>

#include "nmt/translate/sentence.h"

namespace nmt {

// A word, a punctuation mark or a whole slot of a translation. Hidden spans go between units.
struct TargetUnit {
  std::string text;
  bool follows_space = false;
  const Slot* slot = nullptr;
  bool is_in_prefix = false;
  int origin = 0;                       // The unit translates the word at this byte of its sentence.
  std::vector<float> attention_before;  // [source tokens + 1] its attention to all the tokens before that one

  [[nodiscard]] float attention_to(TokenRange source) const {
    return attention_before[source.end] - attention_before[source.first];
  }
};

// Returns for each token where it ends in the joined text.
[[nodiscard]] std::vector<std::size_t> token_ends(const std::vector<std::string>& tokens, const Segmenter& segmenter);

// A hypothesis without attention is taken to follow its source from left to right.
[[nodiscard]] std::vector<TargetUnit> target_units(const TextHypothesis& hypothesis, const Sentence& sentence,
                                                   const Vocabularies& vocabularies);

}  // namespace nmt

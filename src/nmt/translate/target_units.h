#pragma once

#include <string>
#include <vector>

#include "nmt/translate/translation_types.h"

namespace nmt {

// A word, a punctuation mark or a whole term of a translation. Spans go between units.
struct TargetUnit {
  std::string text;
  bool follows_space = false;
  bool is_term = false;
  std::vector<float> attention_before;  // [source tokens + 1] its attention to all the tokens before that one

  [[nodiscard]] float attention_to(TokenRange source) const {
    return attention_before[source.end] - attention_before[source.first];
  }
};

// The hypothesis must have its attention.
[[nodiscard]] std::vector<TargetUnit> target_units(const TextHypothesis& hypothesis, const TokenizedText& source,
                                                   const Segmenter& segmenter);

}  // namespace nmt

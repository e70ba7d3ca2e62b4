#pragma once

#include <string_view>

#include "nmt/metrics/metrics.h"

namespace nmt {

// The word error rate is the fewest words to replace, add or drop, for each 100 words of the references. Words lie
// between spaces, and are compared under the latest text rules.
struct WordErrors {
  // With `is_one_word`, the line is an entry of a word list, and so is right or wrong as a whole. The sentence counts
  // against the reference that needs the fewest edits.
  [[nodiscard]] static WordErrors of(std::string_view hypothesis, References references, bool is_one_word);
  WordErrors& operator+=(const WordErrors& more) { return *this = {edits + more.edits, words + more.words}; }
  [[nodiscard]] double score() const;

  double edits = 0;
  double words = 0;
};

}  // namespace nmt

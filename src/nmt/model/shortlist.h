#pragma once

#include <span>
#include <vector>

#include "nmt/text/vocabulary.h"

namespace nmt {

// The target words that a search considers: the frequent ones, and the likely translations of its own source's words.
struct Shortlist {
  std::vector<WordId> frequent;       // These begin with the special words, in order.
  std::vector<std::int32_t> offsets;  // [source words + 1] where each word's translations start
  std::vector<WordId> translations;   // None of these is frequent.

  // Returns the translations of all these words, in order of id and each once.
  [[nodiscard]] std::vector<WordId> translations_of(std::span<const WordId> source) const;
  // Whether it keeps the rules above, for vocabularies of these sizes.
  [[nodiscard]] bool fits(int source_words, int target_words) const;
};

}  // namespace nmt

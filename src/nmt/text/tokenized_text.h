#pragma once

#include <string>
#include <vector>

#include "nmt/text/vocabularies.h"

namespace nmt {

// This limit on the tokens of one input bounds a batch's memory.
constexpr int kMaxInputTokens = 1000;

// A source or a reference as the model reads it.
struct TokenizedText {
  std::string text;  // The text is normalised, with single spaces between its words.
  std::vector<std::string> tokens;
  std::vector<WordId> ids;
  std::size_t uncut_length = 0;  // A text that was cut had more tokens than are left.
  std::vector<WordId> labels;    // [tokens][features]

  // Adds the tokens of another sentence. The uncut length becomes the greater one.
  void append(const TokenizedText& sentence);
};

// Both throw if `check_sentence` does, on a side that has features.
[[nodiscard]] TokenizedText tokenize_source(const std::string& line, const Vocabularies& vocabularies);
[[nodiscard]] TokenizedText tokenize_target(const std::string& line, const Vocabularies& vocabularies);
// Tokenises target words that have no labels, as those of a term or a prefix.
[[nodiscard]] TokenizedText tokenize_target_words(const std::string& words, const Vocabularies& vocabularies);

// Returns the text that a side's tokens spell, with their labels if it has features. A word that is in pieces takes the
// labels of its first.
[[nodiscard]] std::string join_with_labels(const std::vector<std::string>& tokens, std::span<const WordId> labels,
                                           const Vocabularies& vocabularies, int side);

}  // namespace nmt

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nmt/text/speller.h"
#include "nmt/text/subwords.h"
#include "nmt/text/vocabulary.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {

// Converts between normalised text and the tokens that a model sees, which are its words, their subwords or their
// letters.
struct Segmenter {
  std::optional<Subwords> subwords;
  std::optional<Speller> speller;

  [[nodiscard]] bool cuts_words() const { return subwords || speller; }
  [[nodiscard]] std::vector<std::string> split(const std::string& text, TextRules rules) const;
  // Replaces each piece that the vocabulary lacks by the fewest pieces of the vocabulary that spell it, if any do. A
  // letter gives way to its other case.
  void cut_unknown(std::vector<std::string>& tokens, const Vocabulary& vocabulary) const;
  [[nodiscard]] std::string join(const std::vector<std::string>& tokens) const;
  // Returns for each token the word that it is part of, from 0.
  [[nodiscard]] std::vector<int> word_numbers(const std::vector<std::string>& tokens) const;

  bool operator==(const Segmenter&) const = default;
};

}  // namespace nmt

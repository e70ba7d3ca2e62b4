#pragma once

#include <optional>
#include <string>
#include <vector>

#include "nmt/text/subwords.h"
#include "nmt/text/vocabulary.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {

// Converts between normalised text and the tokens that a model sees, which are its words or their subwords.
struct Segmenter {
  std::optional<Subwords> subwords;

  [[nodiscard]] std::vector<std::string> split(const std::string& text, TextRules rules) const;
  // Replaces each piece that the vocabulary lacks by the fewest pieces of the vocabulary that spell it, if any do.
  void cut_unknown(std::vector<std::string>& tokens, const Vocabulary& vocabulary) const;
  [[nodiscard]] std::string join(const std::vector<std::string>& tokens) const;
  // Returns for each token the word that it is part of, from 0.
  [[nodiscard]] std::vector<int> word_numbers(const std::vector<std::string>& tokens) const;

  bool operator==(const Segmenter&) const = default;
};

}  // namespace nmt

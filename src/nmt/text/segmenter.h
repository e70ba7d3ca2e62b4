#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nmt/text/subwords.h"

namespace nmt {

using Words = std::span<const std::string_view>;

[[nodiscard]] std::string join_words(Words words);

// Converts between a line's words and the tokens that a model sees, which are those words or their subwords.
struct Segmenter {
  std::optional<Subwords> subwords;

  [[nodiscard]] std::vector<std::string> split(Words words) const;
  [[nodiscard]] std::string join(const std::vector<std::string>& tokens) const;
  // Returns for each token the word that it is part of, from 0.
  [[nodiscard]] std::vector<int> word_numbers(const std::vector<std::string>& tokens) const;

  bool operator==(const Segmenter&) const = default;
};

}  // namespace nmt

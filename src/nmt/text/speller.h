#pragma once

#include <set>
#include <string>
#include <vector>

namespace nmt {

// Reads the entries of a word list letter by letter. Accents and the parts of a Hangul syllable are letters of their
// own, as in Unicode's NFD. As with subwords, a token that begins with the mark of a space begins a word.
struct Speller {
  std::set<std::string, std::less<>> symbols;  // Each of these words is one token, as the tag V;PST should be.

  [[nodiscard]] std::vector<std::string> split(const std::string& text) const;
  [[nodiscard]] static std::string join(const std::vector<std::string>& tokens);

  bool operator==(const Speller&) const = default;
};

}  // namespace nmt

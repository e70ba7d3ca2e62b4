#include "nmt/text/speller.h"

#include "nmt/text/subwords.h"
#include "nmt/unicode/characters.h"

namespace nmt {

std::vector<std::string> Speller::split(const std::string& text) const {
  std::vector<std::string> tokens;
  for (const std::string_view word : split_words(text)) {
    if (symbols.contains(word)) {
      tokens.emplace_back(kSpaceMark).append(word);
      continue;
    }
    if (!tokens.empty()) tokens.emplace_back(kSpaceMark);
    for_each_character(to_nfd(word), [&](std::string_view letter, int /*code*/) { tokens.emplace_back(letter); });
  }
  return tokens;
}

std::string Speller::join(const std::vector<std::string>& tokens) {
  std::string text;
  for (const std::string& token : tokens)
    text += token.starts_with(kSpaceMark) ? ' ' + token.substr(kSpaceMark.size()) : token;
  return to_nfc(join_words(split_words(text)));
}

}  // namespace nmt

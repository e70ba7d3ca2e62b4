#include "nmt/text/segmenter.h"

#include <fmt/ranges.h>

#include <utility>

namespace nmt {

std::string join_words(Words words) { return fmt::format("{}", fmt::join(words, " ")); }

std::vector<std::string> Segmenter::split(Words words) const {
  return subwords ? subwords->split(join_words(words)) : std::vector<std::string>(words.begin(), words.end());
}

std::string Segmenter::join(const std::vector<std::string>& tokens) const {
  return subwords ? subwords->join(tokens) : fmt::format("{}", fmt::join(tokens, " "));
}

std::vector<int> Segmenter::word_numbers(const std::vector<std::string>& tokens) const {
  constexpr std::size_t kMarkBytes = 3;
  std::vector<int> numbers;
  int word = 0;
  bool has_letters = false;  // A piece may be the mark of a word's start alone.
  for (const std::string& token : tokens) {
    const bool starts = !subwords || Subwords::starts_word(token);
    if (starts && std::exchange(has_letters, false)) ++word;
    has_letters = has_letters || !subwords || !starts || token.size() > kMarkBytes;
    numbers.push_back(word);
  }
  return numbers;
}

}  // namespace nmt

#include "nmt/model/shortlist.h"

#include <algorithm>

namespace nmt {

std::vector<WordId> Shortlist::translations_of(std::span<const WordId> source) const {
  std::vector<WordId> words;
  for (const WordId word : source)
    words.insert(words.end(), translations.begin() + offsets[word], translations.begin() + offsets[word + 1]);
  std::ranges::sort(words);
  words.erase(std::unique(words.begin(), words.end()), words.end());
  return words;
}

bool Shortlist::fits(int source_words, int target_words) const {
  if (std::ssize(offsets) != source_words + 1 || offsets.front() != 0 || offsets.back() != std::ssize(translations) ||
      !std::ranges::is_sorted(offsets) || std::ssize(frequent) < kSpecialCount) {
    return false;
  }
  std::vector<bool> is_frequent(target_words);
  const auto is_other_word = [&](WordId word) { return word >= 0 && word < target_words && !is_frequent[word]; };
  for (int i = 0; i < std::ssize(frequent); ++i) {
    if (!is_other_word(frequent[i]) || (i < kSpecialCount && frequent[i] != i)) return false;
    is_frequent[frequent[i]] = true;
  }
  return std::ranges::all_of(translations, is_other_word);
}

}  // namespace nmt

#include "nmt/metrics/ngrams.h"

#include <algorithm>
#include <functional>

#include "kernels/random.h"
#include "nmt/unicode/characters.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {

Hashes hash_words(std::string_view line) {
  Hashes words;
  for (const std::string_view word : split_words(line)) words.push_back(std::hash<std::string_view>()(word));
  return words;
}

Hashes hash_characters(std::string_view line) {
  Hashes characters;
  for_each_character(line, [&](std::string_view /*bytes*/, int code) {
    if (!is_white_space(code)) characters.push_back(code);
  });
  return characters;
}

std::vector<Hashes> ngrams_of(const Hashes& units, std::size_t orders) {
  std::vector<Hashes> ngrams;
  Hashes in_place(units.size() + 1);  // [n-grams] in the text's order
  for (std::size_t last = 0; last < orders; ++last) {
    if (!in_place.empty()) in_place.pop_back();
    for (std::size_t i = 0; i < in_place.size(); ++i)
      in_place[i] = kernels::hash_counters({in_place[i], units[i + last]});
    std::ranges::sort(ngrams.emplace_back(in_place));
  }
  return ngrams;
}

}  // namespace nmt

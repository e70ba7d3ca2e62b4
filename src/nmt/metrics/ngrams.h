#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

// N-grams as 64-bit hashes, which are fast enough to compare every sample of a search.
namespace nmt {

// One hash for each word, character or n-gram.
using Hashes = std::vector<std::uint64_t>;

// Words lie between ASCII spaces.
[[nodiscard]] Hashes hash_words(std::string_view line);
// White space does not count.
[[nodiscard]] Hashes hash_characters(std::string_view line);

// Returns the n-grams of each order from 1 on. Each list is sorted, and has an n-gram as often as the text does.
[[nodiscard]] std::vector<Hashes> ngrams_of(const Hashes& units, std::size_t orders);

}  // namespace nmt

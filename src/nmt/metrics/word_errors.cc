#include "nmt/metrics/word_errors.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "nmt/metrics/ngrams.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {
namespace {

int word_distance(const Hashes& from, const Hashes& to) {
  std::vector<int> row(to.size() + 1);  // [words of `to`] their distance from the words of `from` so far
  std::iota(row.begin(), row.end(), 0);
  for (const std::uint64_t word : from) {
    int diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j)
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (word == to[j - 1] ? 0 : 1)}));
  }
  return row.back();
}

}  // namespace

WordErrors WordErrors::of(std::string_view hypothesis, References references, bool is_one_word) {
  const auto words_in = [&](std::string_view line) {
    std::string text = normalise(line, TextRules::latest);
    if (is_one_word) std::ranges::replace(text, ' ', '\0');
    return hash_words(text);
  };
  const Hashes ours = words_in(hypothesis);
  std::vector<WordErrors> candidates;
  for (const std::string& reference : references) {
    const Hashes theirs = words_in(reference);
    candidates.push_back({static_cast<double>(word_distance(ours, theirs)), static_cast<double>(theirs.size())});
  }
  return std::ranges::min(candidates, {}, &WordErrors::edits);
}

double WordErrors::score() const { return 100 * edits / std::max(words, 1.0); }

}  // namespace nmt

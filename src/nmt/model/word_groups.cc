#include "nmt/model/word_groups.h"

#include <numeric>

namespace nmt {

// A counting sort fixes the order of each group, and so that of its sum.
void WordGroups::set(const std::vector<std::int32_t>& row_words) {
  words.clear();
  offsets.assign(row_words.size() + 1, 0);
  for (const std::int32_t word : row_words) {
    if (word != kernels::kNoIndex) ++offsets[words.add(word) + 1];
  }
  offsets.resize(words.size() + 1);
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  members.resize(offsets.back());
  std::vector<std::int32_t> next = offsets;
  for (int row = 0; row < std::ssize(row_words); ++row) {
    if (row_words[row] != kernels::kNoIndex) members[next[words.gradient_rows[row_words[row]]]++] = row;
  }
}

}  // namespace nmt

#pragma once

#include <cstdint>
#include <vector>

#include "nmt/model/used_rows.h"

namespace nmt {

// A batch's rows, grouped by their word. Groups come in the order of their words' first rows.
struct WordGroups {
  explicit WordGroups(int vocabulary_size) : words(vocabulary_size) {}

  // `row_words` has each row's word, or kNoIndex for padding.
  void set(const std::vector<std::int32_t>& row_words);

  UsedRows words;                     // Its gradient rows are the groups.
  std::vector<std::int32_t> offsets;  // This and the next are as in kernels::RowGroups.
  std::vector<std::int32_t> members;
};

}  // namespace nmt

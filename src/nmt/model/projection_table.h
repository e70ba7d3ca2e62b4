#pragma once

#include <cstdint>
#include <vector>

#include "nmt/model/linear.h"
#include "nmt/model/used_rows.h"
#include "nmt/text/vocabulary.h"

namespace nmt {

// Remembers the product of each word's vector and the decoder's first weights, which in a search depends on nothing but
// the word. A row is computed when its word first comes, and a full table starts afresh.
class ProjectionTable {
 public:
  ProjectionTable(const ExecutionContext& context, const Parameter& embedding, const Linear& projection, int max_rows);

  // Does what the projection's `forward` would. Row i of `vectors` is the vector of word i.
  void forward(const std::vector<WordId>& words, Matrix vectors, Matrix output);

 private:
  ExecutionContext context_;
  const kernels::Weight& embedding_;
  Linear projection_;
  std::uint64_t weights_version_ = 0;
  UsedRows words_;
  Matrix table_;
  Matrix new_vectors_;
  IndexBuffer new_rows_;
  IndexBuffer table_rows_;
};

}  // namespace nmt

#include "nmt/model/embedding.h"

#include <numeric>
#include <utility>

namespace nmt {

Embedding::Embedding(const Context& context, Parameter& table, int max_rows)
    : context_(context),
      table_(table),
      word_buffer_(context.workspace.indices(max_rows)),
      offsets_(context.workspace.indices(table.gradient.rows + 1)),
      members_(context.workspace.indices(max_rows)),
      output_rows_(context.workspace.indices(max_rows)) {
  if (context.training() && table.kind != Parameter::Kind::embedding)
    shared_rows_.gradient_rows.assign(table.rows, kNoIndex);
}

void Embedding::forward(std::vector<WordId> words, Matrix vectors) {
  const auto scope = context_.scope("embedding");
  words_ = std::move(words);
  count_traffic();
  context_.backend.gather_rows(table_.value, word_buffer_.upload(words_), vectors, Write::overwrite);
}

// Each token's vector is read once and written once.
void Embedding::count_traffic() const {
  const auto tokens = std::ssize(words_) - std::ranges::count(words_, kNoIndex);
  context_.count({.bytes = 2.0 * sizeof(float) * size() * static_cast<double>(tokens)});
}

void Embedding::backward(Matrix vector_gradient, Write write) {
  if (table_.fixed) return;
  const auto scope = context_.scope("embedding");
  count_traffic();
  const bool shared = table_.kind != Parameter::Kind::embedding;
  UsedRows& used = shared ? shared_rows_ : table_.used;
  if (shared || write == Write::overwrite) {
    for (const WordId word : used.value_rows) used.gradient_rows[word] = kNoIndex;
    used.value_rows.clear();
  }
  const auto old_rows = static_cast<int>(used.value_rows.size());
  for (const WordId word : words_) {
    if (word == kNoIndex || used.gradient_rows[word] != kNoIndex) continue;
    used.gradient_rows[word] = static_cast<std::int32_t>(used.value_rows.size());
    used.value_rows.push_back(word);
  }
  const auto rows = static_cast<int>(used.value_rows.size());

  // A counting sort of the tokens by gradient row, which fixes the order of each sum.
  std::vector<std::int32_t> offsets(rows + 1);
  for (const WordId word : words_) {
    if (word != kNoIndex) ++offsets[used.gradient_rows[word] + 1];
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  std::vector<std::int32_t> members(offsets.back());
  std::vector<std::int32_t> next = offsets;
  for (int token = 0; token < std::ssize(words_); ++token) {
    if (words_[token] != kNoIndex) members[next[used.gradient_rows[words_[token]]]++] = token;
  }

  kernels::RowGroups groups{offsets_.upload(offsets), members_.upload(members)};
  if (shared) {
    groups.output_rows = output_rows_.upload(used.value_rows);
  } else {
    context_.backend.zero(table_.gradient.row_range(old_rows, rows - old_rows));
  }
  context_.backend.add_row_groups(vector_gradient, groups, table_.gradient);
}

}  // namespace nmt

#include "nmt/model/embedding.h"

#include <utility>

namespace nmt {

Embedding::Embedding(const ExecutionContext& context, Parameter& table, int max_rows)
    : context_(context),
      table_(table),
      word_buffer_(context.workspace.indices(max_rows)),
      offsets_(context.workspace.indices(max_rows + 1)),
      members_(context.workspace.indices(max_rows)),
      output_rows_(context.workspace.indices(max_rows)),
      groups_(context.training() ? table.rows() : 0) {}

void Embedding::prepare(std::vector<WordId> words) {
  words_ = std::move(words);
  std::vector<std::int32_t> rows = words_;
  for (std::int32_t& row : rows) {
    if (table_.is_excerpt && row != kNoIndex) row = table_.used.gradient_rows[row];
  }
  word_buffer_.upload(rows);
}

void Embedding::forward(Matrix vectors, Write write) const {
  const auto scope = context_.scope("embedding");
  count_traffic();
  context_.backend.gather_rows(table_.value(), word_buffer_.uploaded(), vectors, write);
}

// Each token's vector is read once and written once.
void Embedding::count_traffic() const {
  const auto tokens = std::ssize(words_) - std::ranges::count(words_, kNoIndex);
  context_.count(traffic(2.0 * size() * static_cast<double>(tokens)));
}

void Embedding::prepare_backward(Write write) {
  if (table_.frozen()) return;
  groups_.set(words_);
  offsets_.upload(groups_.offsets);
  members_.upload(groups_.members);
  std::vector<std::int32_t> rows = groups_.words.value_rows;
  if (table_.sparse()) {
    UsedRows& used = table_.used;
    if (write == Write::overwrite && !used.preset) used.clear();
    const int filled = write == Write::add || table_.group != OptimizerGroup::embedding ? used.size() : 0;
    for (std::int32_t& row : rows) row = used.add(row);
    fresh_gradient_ = table_.gradient.row_range(filled, used.size() - filled);
  }
  output_rows_.upload(rows);
}

void Embedding::backward(Matrix vector_gradient) const {
  if (table_.frozen()) return;
  const auto scope = context_.scope("embedding");
  count_traffic();
  if (table_.sparse()) context_.backend.zero(fresh_gradient_);
  context_.backend.scatter_add(vector_gradient, {offsets_.uploaded(), members_.uploaded(), output_rows_.uploaded()},
                               table_.gradient);
}

}  // namespace nmt

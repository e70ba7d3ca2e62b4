#include "nmt/model/projection_table.h"

#include <algorithm>
#include <utility>

namespace nmt {
namespace {

// A few thousand words make up nearly all of a text.
int table_height(int words, int gates, int max_rows) {
  constexpr int kTableValues = 4 << 20;
  return max_rows + std::min(words, kTableValues / gates);
}

}  // namespace

ProjectionTable::ProjectionTable(const ExecutionContext& context, const Parameter& embedding, const Linear& projection,
                                 int max_rows)
    : context_(context),
      embedding_(embedding.weight),
      projection_(projection),
      words_(embedding.rows()),
      table_(context.workspace.matrix(table_height(embedding.rows(), projection.weight().values().rows, max_rows),
                                      projection.weight().values().rows)),
      new_vectors_(context.workspace.operand(max_rows, embedding.cols())),
      new_rows_(context.workspace.indices(max_rows)),
      table_rows_(context.workspace.indices(max_rows)) {}

void ProjectionTable::forward(const std::vector<WordId>& words, Matrix vectors, Matrix output) {
  const std::uint64_t version = embedding_.version() + projection_.weight().version();
  if (std::exchange(weights_version_, version) != version || words_.size() + std::ssize(words) > table_.rows)
    words_.clear();
  const int known = words_.size();
  std::vector<std::int32_t> new_rows;
  std::vector<std::int32_t> table_rows;
  for (int row = 0; row < std::ssize(words); ++row) {
    if (words_.gradient_rows[words[row]] == kNoIndex) new_rows.push_back(row);
    table_rows.push_back(words_.add(words[row]));
  }
  if (const int count = words_.size() - known; count > 0) {
    context_.count(projection_.work(count));
    context_.backend.gather_rows(vectors, new_rows_.upload(new_rows), new_vectors_.top(count), Write::overwrite);
    projection_.forward(new_vectors_.top(count), table_.row_range(known, count), Write::overwrite);
  }
  context_.count(traffic(2.0 * static_cast<double>(output.size())));
  context_.backend.gather_rows(table_, table_rows_.upload(table_rows), output, Write::overwrite);
}

}  // namespace nmt

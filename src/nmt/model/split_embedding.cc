#include "nmt/model/split_embedding.h"

#include <algorithm>

namespace nmt {

SplitEmbedding::SplitEmbedding(const ExecutionContext& context, Ranks& ranks, Parameter& table, int max_words)
    : context_(context),
      ranks_(ranks),
      table_(table),
      shard_(context, table, max_words),
      excerpt_{.shape = table.shape,
               .group = table.frozen() ? OptimizerGroup::frozen : OptimizerGroup::embedding,
               .weight = kernels::Weight(context.workspace.matrix(max_words, table.cols())),
               .gradient = context.training_matrix(max_words, table.cols()),
               .used = UsedRows(static_cast<int>(table.shape[0])),
               .is_excerpt = true} {}

template <typename T>
std::vector<std::string_view> SplitEmbedding::by_owner(const std::vector<T>& values, int width) const {
  const std::vector<WordId>& words = excerpt_.used.value_rows;
  const auto values_before = [&](WordId word) {
    return (std::ranges::lower_bound(words, word) - words.begin()) * width;
  };
  std::vector<std::string_view> messages;
  for (int rank = 0; rank < ranks_.size(); ++rank) {
    const Shard shard = Shard::of(rank, ranks_, table_.shape[0]);
    messages.push_back(as_message(
        std::span(values.begin() + values_before(shard.first), values.begin() + values_before(shard.end()))));
  }
  return messages;
}

// The rows that are lent pass through the excerpt's matrices, which have nothing else to hold then.
void SplitEmbedding::borrow(std::vector<WordId> words) {
  std::ranges::sort(words);
  excerpt_.used.set(words);
  lent_.clear();
  std::vector<std::vector<float>> rows;
  for (const std::string& asked : ranks_.all_to_all(by_owner(excerpt_.used.value_rows, 1), context_.profiler)) {
    std::vector<WordId>& ids = lent_.emplace_back(values_in<WordId>(asked));
    for (WordId& id : ids) id -= table_.first_word();
    rows.emplace_back();
    if (ids.empty()) continue;
    const auto scope = context_.scope("decoder", "fwd");
    const Matrix vectors = excerpt_.value().top(static_cast<int>(ids.size()));
    shard_.prepare(ids);
    shard_.forward(vectors, Write::overwrite);
    rows.back() = kernels::to_host(context_.backend, vectors);
  }
  std::vector<std::string_view> messages;
  for (const std::vector<float>& one : rows) messages.push_back(as_message(one));
  std::string borrowed;
  for (const std::string& part : ranks_.all_to_all(messages, context_.profiler)) borrowed += part;
  if (words.empty()) return;
  const auto scope = context_.scope("decoder", "fwd");
  context_.backend.upload(values_in<float>(borrowed).data(), excerpt_.value().top(excerpt_.used.size()));
  excerpt_.weight.values_changed();
  if (context_.training()) context_.backend.zero(excerpt_.used_gradient());
}

void SplitEmbedding::return_gradient(Write write) {
  if (table_.frozen()) return;
  std::vector<float> gradient;
  if (excerpt_.used.size() > 0) gradient = kernels::to_host(context_.backend, excerpt_.used_gradient());
  const std::vector<std::string> returned = ranks_.all_to_all(by_owner(gradient, table_.cols()), context_.profiler);
  const auto scope = context_.scope("decoder", "bwd");
  if (write == Write::overwrite) table_.used.clear();
  for (std::size_t rank = 0; rank < returned.size(); ++rank) {
    if (lent_[rank].empty()) continue;
    const Matrix rows = excerpt_.gradient.top(static_cast<int>(lent_[rank].size()));
    context_.backend.upload(values_in<float>(returned[rank]).data(), rows);
    shard_.prepare(lent_[rank]);
    shard_.prepare_backward(Write::add);
    shard_.backward(rows);
  }
}

}  // namespace nmt

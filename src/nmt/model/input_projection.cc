#include "nmt/model/input_projection.h"

#include <algorithm>

namespace nmt {
namespace {

// With more distinct words among so many tokens, the copies would cost what the GEMMs save. The limit is the batch's
// own, so that its rounding does not depend on the other batches.
constexpr int most_distinct_words(int tokens) { return tokens - tokens / 3 - 1; }

}  // namespace

// A back end that pads wants few shapes, and has the FLOPs to spare.
InputProjection::InputProjection(const ExecutionContext& context, const SequenceBatch& sequences, const Linear& linear,
                                 int words)
    : context_(context), sequences_(sequences), linear_(linear), groups_(words) {
  const int rows = sequences.extent().rows;
  const int most = context.backend.traits().pads_sequences ? 0 : std::min(words, most_distinct_words(rows));
  if (most <= 0) return;
  word_inputs_ = context.workspace.operand(most, linear.weight().values().cols);
  word_gates_ = context.workspace.operand(most, linear.weight().values().rows);
  offsets_ = context.workspace.indices(most + 1);
  first_rows_ = context.workspace.indices(most);
  for (IndexBuffer* by_row : {&members_, &row_groups_, &first_groups_}) *by_row = context.workspace.indices(rows);
}

void InputProjection::prepare(const std::vector<std::int32_t>& words) {
  distinct_ = 0;
  if (!word_gates_.present()) return;
  groups_.set(words);
  if (groups_.words.size() > most_distinct_words(static_cast<int>(words.size()))) return;
  distinct_ = groups_.words.size();

  std::vector<std::int32_t> first_rows(distinct_);
  std::vector<std::int32_t> first_groups(words.size(), kNoIndex);
  for (int group = 0; group < distinct_; ++group) {
    first_rows[group] = groups_.members[groups_.offsets[group]];
    first_groups[first_rows[group]] = group;
  }
  std::vector<std::int32_t> row_groups(words.size());
  std::ranges::transform(words, row_groups.begin(), [&](int word) { return groups_.words.gradient_rows[word]; });
  offsets_.upload(groups_.offsets);
  members_.upload(groups_.members);
  first_rows_.upload(first_rows);
  row_groups_.upload(row_groups);
  first_groups_.upload(first_groups);
}

void InputProjection::forward(Matrix inputs, Matrix gates) const {
  context_.count(linear_.work(multiplied_rows()));
  if (!by_word()) return linear_.forward(inputs, gates, Write::overwrite);
  context_.move_rows({{inputs, first_rows_.uploaded(), word_inputs_.top(distinct_)}});
  linear_.forward(word_inputs_.top(distinct_), word_gates_.top(distinct_), Write::overwrite);
}

void InputProjection::forward_step(int step, Matrix gates) const {
  if (!by_word()) return;
  context_.backend.gather_rows(word_gates_, sequences_.at(step, row_groups_.uploaded()), sequences_.at(step, gates),
                               Write::overwrite);
}

Work InputProjection::step_work() const {
  const SequenceLayout& layout = sequences_.layout();
  return by_word() ? traffic(static_cast<double>(layout.tokens()) * word_gates_.cols, layout.longest()) : Work{};
}

Matrix InputProjection::weight_gradient(Matrix gate_gradients, Matrix inputs, Write write) const {
  context_.count(linear_.gradient_work(multiplied_rows()));
  if (!by_word()) {
    linear_.weight_gradient(gate_gradients, inputs, write);
    return gate_gradients;
  }
  const Matrix sums = word_gates_.top(distinct_);
  context_.count(traffic(static_cast<double>(gate_gradients.size() + sums.size()), 2));
  context_.backend.zero(sums);
  context_.backend.scatter_add(gate_gradients, {offsets_.uploaded(), members_.uploaded()}, sums);
  linear_.weight_gradient(sums, word_inputs_.top(distinct_), write);
  return sums;
}

void InputProjection::backward(Matrix summed_gradients, Matrix input_gradient) const {
  context_.count(linear_.work(multiplied_rows()));
  linear_.backward(summed_gradients, by_word() ? word_inputs_.top(distinct_) : input_gradient, Write::overwrite);
  if (by_word()) context_.move_rows({{word_inputs_, first_groups_.uploaded(), input_gradient}});
}

}  // namespace nmt

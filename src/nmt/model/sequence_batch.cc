#include "nmt/model/sequence_batch.h"

#include <algorithm>

#include "kernels/random.h"

namespace nmt {

SequenceBatch::SequenceBatch(const ExecutionContext& context, Side side, Extent extent, const ModelOptions& options)
    : context_(context),
      side_(side),
      extent_(extent),
      variational_(options.variational() && context.training()),
      drops_input_(options.dropout_input),
      by_word_(options.drops_by_word()),
      keys_(context.workspace.indices(extent.rows)),
      shared_keys_(context.workspace.indices(extent.rows)),
      previous_(context.workspace.indices(extent.rows)) {}

void SequenceBatch::set(const std::vector<int>& lengths) {
  layout_ = context_.backend.lay_out(lengths);
  Extent needed = extent_;
  needed.include(layout_);
  if (needed != extent_) throw std::length_error("a batch is larger than its network was planned for");

  dropout_rate_ = 0;
  sparse_gradient_ = false;
  if (!context_.training() || context_.backend.traits().pads_sequences) return;
  previous_.upload(by_row(kNoIndex, [&](int sentence, int step) {
    return extent_.width + (step == 0 ? layout_.slot(sentence) - layout_.width() : layout_.row(sentence, step - 1));
  }));
}

void SequenceBatch::seed_dropout(const Batch& batch, const DropoutSeed& draw) {
  dropout_rate_ = draw.rate;
  sparse_gradient_ = draw.sparse_gradient && side_ == Side::target && context_.backend.traits().sparse_gradient;
  if (!drops() && !sparse_gradient_) return;
  const auto key = [&](int sentence, int step) {
    return static_cast<std::int32_t>(
        kernels::hash_counters({draw.seed, static_cast<std::uint64_t>(draw.step),
                                static_cast<std::uint64_t>(batch[sentence].line), static_cast<std::uint64_t>(step)}));
  };
  keys_.upload(by_row(0, key));
  if (variational_) shared_keys_.upload(by_row(0, [&](int sentence, int /*step*/) { return key(sentence, 0); }));
}

void SequenceBatch::seed_input_dropout(const std::vector<std::int32_t>& words, const DropoutSeed& draw) {
  if (!drops() || !by_word_) return;
  std::vector<std::int32_t> keys(words.size());
  std::ranges::transform(words, keys.begin(), [&](std::int32_t word) {
    return static_cast<std::int32_t>(
        kernels::hash_counters({draw.seed, static_cast<std::uint64_t>(draw.step), static_cast<std::uint64_t>(word)}));
  });
  shared_keys_.upload(keys);
}

Matrix SequenceBatch::all_before(Matrix sequence, Matrix scratch) const {
  if (context_.backend.traits().pads_sequences)
    return sequence.row_range(extent_.width - layout_.width(), layout_.rows());
  context_.backend.gather_rows(sequence, previous_.uploaded(), scratch, Write::overwrite);
  return scratch;
}

void SequenceBatch::run(const void* owner, bool backward, const Work& work,
                        const std::function<void(int)>& body) const {
  context_.backend.sequence({owner, kernels::dropout_threshold(dropout_rate_), &layout_, backward,
                             side_ == Side::target, work.weight_bytes / std::max(layout_.longest(), 1)},
                            body);
}

std::vector<std::int32_t> SequenceBatch::rows_by_sentence() const {
  std::vector<std::int32_t> rows;
  for (int sentence = 0; sentence < layout_.sentences(); ++sentence) {
    for (int step = 0; step < layout_.length(sentence); ++step) rows.push_back(layout_.row(sentence, step));
  }
  return rows;
}

std::vector<std::int32_t> SequenceBatch::sentence_starts() const {
  std::vector<std::int32_t> starts{0};
  for (int sentence = 0; sentence < layout_.sentences(); ++sentence)
    starts.push_back(starts.back() + layout_.length(sentence));
  return starts;
}

}  // namespace nmt

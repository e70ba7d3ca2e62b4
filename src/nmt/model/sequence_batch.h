#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "nmt/data/batch.h"
#include "nmt/model/encoding.h"
#include "nmt/model/execution_context.h"

namespace nmt {

// Selects the random draws of a pass. The default is no dropout, and the dense gradient.
struct DropoutSeed {
  double rate = 0;
  std::uint64_t seed = 0;
  std::int64_t step = 0;
  bool sparse_gradient = false;
};

// As a step, this stands for the rows of all steps at once.
constexpr int kAllSteps = -1;

// One side of the current batch: where its tokens lie, and the time loop over them.
class SequenceBatch {
 public:
  enum class Side : std::uint8_t { source, target };

  SequenceBatch(const ExecutionContext& context, Side side, Extent extent, const ModelOptions& options);

  void set(const std::vector<int>& lengths);
  // Call it after `set`. A token's masks depend on its corpus line and position, and not on its batch.
  void seed_dropout(const Batch& batch, const DropoutSeed& draw);
  // Call it after `seed_dropout`, with each row's word.
  void seed_input_dropout(const std::vector<std::int32_t>& words, const DropoutSeed& draw);

  [[nodiscard]] const SequenceLayout& layout() const { return layout_; }
  [[nodiscard]] Extent extent() const { return extent_; }

  // Returns the rows in use of a matrix with a row per token.
  [[nodiscard]] Matrix all(Matrix matrix) const { return matrix.top(layout_.rows()); }
  [[nodiscard]] Matrix at(int step, Matrix matrix) const {
    return step == kAllSteps ? all(matrix) : matrix.row_range(layout_.first_row(step), layout_.rows_at(step));
  }
  [[nodiscard]] Indices at(int step, Indices by_row) const {
    return step == kAllSteps ? by_row : by_row.range(layout_.first_row(step), layout_.rows_at(step));
  }

  [[nodiscard]] bool drops() const { return dropout_rate_ > 0; }
  [[nodiscard]] bool variational() const { return variational_; }
  [[nodiscard]] kernels::Dropout dropout(int id) const {
    return {dropout_rate_, id, (variational_ && id != kDecoderOutputDropout ? shared_keys_ : keys_).uploaded()};
  }
  [[nodiscard]] kernels::Dropout dropout_at(int step, int id) const {
    if (!drops()) return {};
    return {dropout_rate_, id, at(step, dropout(id).keys)};
  }
  // Returns the mask of a first layer's input.
  [[nodiscard]] kernels::Dropout input_dropout(int id) const {
    return by_word_ ? kernels::Dropout{dropout_rate_, id, shared_keys_.uploaded()} : dropout(id);
  }
  // Whether the tokens of one word still have one input vector after its dropout.
  [[nodiscard]] bool keeps_words_alike() const { return !drops() || !drops_input_ || by_word_; }
  // Returns each token's key if the gradient is to be sparse, and else nothing.
  [[nodiscard]] Indices sparse_keys() const { return sparse_gradient_ ? keys_.uploaded() : Indices{}; }
  // See StateSequence::all_before.
  [[nodiscard]] Matrix all_before(Matrix sequence, Matrix scratch) const;

  // See SequencePlan for `owner`. `work` is that of the whole loop.
  void forward(const void* owner, const Work& work, const std::function<void(int step)>& body) const {
    run(owner, false, work, body);
  }
  void backward(const void* owner, const Work& work, const std::function<void(int step)>& body) const {
    run(owner, true, work, body);
  }

  // Returns value(sentence, step) for each row. Padding gets `spare`.
  template <class Value>
  [[nodiscard]] std::vector<std::int32_t> by_row(std::int32_t spare, const Value& value) const {
    std::vector<std::int32_t> values(layout_.rows(), spare);
    for (int sentence = 0; sentence < layout_.sentences(); ++sentence) {
      for (int step = 0; step < layout_.length(sentence); ++step)
        values[layout_.row(sentence, step)] = value(sentence, step);
    }
    return values;
  }

  // Returns value(sentence) for each slot of a step. Padding gets `spare`.
  template <class Value>
  [[nodiscard]] std::vector<std::int32_t> by_slot(std::int32_t spare, const Value& value) const {
    std::vector<std::int32_t> values(layout_.width(), spare);
    for (int sentence = 0; sentence < layout_.sentences(); ++sentence) values[layout_.slot(sentence)] = value(sentence);
    return values;
  }

  template <class Value>
  [[nodiscard]] std::vector<std::int32_t> by_sentence(const Value& value) const {
    std::vector<std::int32_t> values(layout_.sentences());
    for (int sentence = 0; sentence < layout_.sentences(); ++sentence) values[sentence] = value(sentence);
    return values;
  }

  // Lists the rows of the first sentence, then those of the second, and so on.
  [[nodiscard]] std::vector<std::int32_t> rows_by_sentence() const;
  // Lists where each sentence starts in `rows_by_sentence`, then the total.
  [[nodiscard]] std::vector<std::int32_t> sentence_starts() const;

 private:
  void run(const void* owner, bool backward, const Work& work, const std::function<void(int step)>& body) const;

  ExecutionContext context_;
  Side side_;
  Extent extent_;
  SequenceLayout layout_;
  double dropout_rate_ = 0;
  bool sparse_gradient_ = false;
  bool variational_;
  bool drops_input_;
  bool by_word_;
  IndexBuffer keys_;
  IndexBuffer shared_keys_;  // Each row has the key of its sentence if masks are variational, and else of its word.
  IndexBuffer previous_;     // row -> the row of a StateSequence that holds the state before it
};

// A recurrent value over time: its initial state, then a row per token. Each step reads the rows before it in place.
// The steps start at a fixed row of the storage, and the initial state ends there.
class StateSequence {
 public:
  StateSequence() = default;
  StateSequence(const SequenceBatch& sequences, Matrix storage) : sequences_(&sequences), storage_(storage) {}

  static int rows_needed(const SequenceBatch& sequences) { return sequences.extent().width + sequences.extent().rows; }

  [[nodiscard]] Matrix storage() const { return storage_; }
  [[nodiscard]] Matrix in_use() const {
    const SequenceLayout& layout = sequences_->layout();
    return storage_.row_range(sequences_->extent().width - layout.width(), layout.width() + layout.rows());
  }
  [[nodiscard]] Matrix initial() const { return in_use().top(sequences_->layout().width()); }
  [[nodiscard]] Matrix steps() const {
    return storage_.row_range(sequences_->extent().width, sequences_->layout().rows());
  }
  // Returns the room for the rows of the largest batch.
  [[nodiscard]] Matrix capacity() const {
    return storage_.row_range(sequences_->extent().width, sequences_->extent().rows);
  }
  [[nodiscard]] Matrix at(int step) const { return sequences_->at(step, steps()); }

  // Returns the states that `step` continues.
  [[nodiscard]] Matrix before(int step) const {
    return (step == 0 ? initial() : at(step - 1)).top(sequences_->layout().rows_at(step));
  }
  // Returns the state before each token, as a row per token. A padded layout has them in place, and a packed one
  // gathers them into `scratch`. Only training may call it.
  [[nodiscard]] Matrix all_before(Matrix scratch) const { return sequences_->all_before(storage_, scratch); }

 private:
  const SequenceBatch* sequences_ = nullptr;
  Matrix storage_;
};

}  // namespace nmt

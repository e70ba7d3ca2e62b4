#include "nmt/search/listed_words.h"

namespace nmt {

void GatheredRows::gather(const Model& model, const std::vector<WordId>& words, int max_rows) {
  constexpr int kRoomMultiple = 128;
  kernels::Backend& backend = model.backend();
  const Matrix all = model.parameters().generator.weight->value();
  const auto count = static_cast<int>(words.size());
  if (count > room_.rows) {
    weight_ = {};
    memory_ = std::make_unique<kernels::Workspace>(backend);
    const int rows = kernels::round_up(count, kRoomMultiple);
    room_ = all.quantized() ? memory_->constant(rows, all.cols) : memory_->matrix(rows, all.cols);
    words_ = memory_->indices(room_.rows);
    weight_ = kernels::Weight(room_);
    backend.prepare_gemm(weight_, max_rows, kernels::Purpose::inference);
  }
  backend.gather_rows(all, words_.upload(words), room_.top(count), Write::overwrite);
  weight_.rebind(room_.top(count));
}

ListedWords::ListedWords(const Model& model, const Shortlist& shortlist, int max_rows)
    : model_(model),
      max_rows_(max_rows),
      all_biases_(kernels::to_host(model.backend(), model.parameters().generator.bias->value())) {
  frequent_.gather(model, shortlist.frequent, max_rows);
  for (const WordId word : shortlist.frequent) frequent_biases_.push_back(all_biases_[word]);
}

void ListedWords::begin(const std::vector<std::vector<WordId>>& own_words) {
  constexpr float kNoProbability = -1e30F;
  if (own_.size() < own_words.size()) own_.resize(own_words.size());
  std::vector<float> biases;
  for (std::size_t sentence = 0; sentence < own_words.size(); ++sentence) {
    own_[sentence].gather(model_, own_words[sentence], max_rows_);
    biases.insert(biases.end(), frequent_biases_.begin(), frequent_biases_.end());
    for (const WordId word : own_words[sentence]) biases.push_back(word == kPad ? kNoProbability : all_biases_[word]);
  }
  bias_memory_ = std::make_unique<kernels::Workspace>(model_.backend());
  const Matrix row = bias_memory_->matrix(1, static_cast<int>(biases.size()));
  model_.backend().upload(biases.data(), row);
  biases_.clear();
  for (int first = 0; const std::vector<WordId>& words : own_words) {
    biases_.push_back(row.columns(first, static_cast<int>(frequent_biases_.size() + words.size())));
    first += biases_.back().cols;
  }
}

}  // namespace nmt

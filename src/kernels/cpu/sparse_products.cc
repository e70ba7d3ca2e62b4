#include "kernels/cpu/sparse_products.h"

#include <algorithm>

#include "kernels/cpu/simd/elementwise.h"

namespace nmt::kernels::cpu {

void SparseProducts::begin(const GeneratorLoss& loss, int tiles, int chunk_tokens) {
  tiles_ = tiles;
  chunk_tokens_ = chunk_tokens;
  chunks_ = divide_up(loss.inputs.rows, chunk_tokens);
  const int lists = tiles_ * chunks_;
  if (std::ssize(entries_) < lists) entries_.resize(lists);
  for (std::vector<SparseEntry>& list : entries_) list.clear();
  if (loss.label_smoothing == 0) return;

  std::vector<WeightedRow> inputs;
  for (int token = 0; token < loss.inputs.rows; ++token) {
    if (loss.targets.data[token] != kNoIndex) inputs.push_back({loss.inputs.row(token), 1});
  }
  targets_ = static_cast<int>(inputs.size());
  input_total_.resize(loss.inputs.cols);
  weight_means_.resize(tiles * input_total_.size());
  sum_weighted_rows(inputs, input_total_.data(), loss.inputs.cols, Write::overwrite);
}

std::int64_t SparseProducts::count() const {
  std::int64_t total = 0;
  for (const std::vector<SparseEntry>& list : entries_) total += std::ssize(list);
  return total;
}

SparseProducts::Sums& SparseProducts::empty_sums(int thread, int count) {
  Sums& sums = terms_[thread];
  if (std::ssize(sums) < count) sums.resize(count);
  for (int i = 0; i < count; ++i) sums[i].clear();
  return sums;
}

void SparseProducts::weight_gradient(const GeneratorLoss& loss, int tile, Range words, const float* smoothing_weights,
                                     int thread) {
  const int size = loss.inputs.cols;
  const auto smoothing = static_cast<float>(loss.label_smoothing);
  Sums& by_word = empty_sums(thread, words.count);
  for (int chunk = 0; chunk < chunks_; ++chunk) {
    for (const auto& [word, token, value] : entries(tile, chunk))
      by_word[word - words.first].push_back({loss.inputs.row(token), value});
    ThreadTeam::count(2 * std::ssize(entries(tile, chunk)) * size);
  }
  for (int i = 0; i < words.count; ++i) {
    float bias = loss.write == Write::add ? loss.bias_gradient.row(0)[words.first + i] : 0;
    for (const WeightedRow& term : by_word[i]) bias += term.weight;
    if (smoothing > 0) {
      by_word[i].push_back({input_total_.data(), -smoothing * smoothing_weights[i]});
      bias += by_word[i].back().weight * static_cast<float>(targets_);
    }
    loss.bias_gradient.row(0)[words.first + i] = bias;
    sum_weighted_rows(by_word[i], loss.weight_gradient.row(words.first + i), size, loss.write);
  }
  if (smoothing == 0) return;

  std::vector<WeightedRow>& weights = empty_sums(thread, 1).front();
  for (int i = 0; i < words.count; ++i)
    weights.push_back({loss.weight->values().row(words.first + i), smoothing_weights[i]});
  sum_weighted_rows(weights, Matrix::over(weight_means_.data(), tiles_, size).row(tile), size, Write::overwrite);
}

void SparseProducts::input_gradient(const GeneratorLoss& loss) {
  constexpr int kPartsOfChunk = 4;  // A batch has too few whole chunks to keep the threads equally busy.
  const Matrix weight = loss.weight->values();
  const auto smoothing = static_cast<float>(loss.label_smoothing);
  if (smoothing > 0) {
    const Matrix means = Matrix::over(weight_means_.data(), tiles_, weight.cols);
    column_sums(means.row_range(1, tiles_ - 1), means.top(1), Write::add);
  }
  team_.for_each(chunks_ * kPartsOfChunk, [&](int item, int thread) {
    const int chunk = item / kPartsOfChunk;
    const int first = chunk * chunk_tokens_;
    Range tokens = partition(std::min(chunk_tokens_, loss.inputs.rows - first), kPartsOfChunk, item % kPartsOfChunk);
    tokens.first += first;
    Sums& by_token = empty_sums(thread, tokens.count);
    for (int tile = 0; tile < tiles_; ++tile) {
      for (const auto& [word, token, value] : entries(tile, chunk)) {
        if (token >= tokens.first && token < tokens.end())
          by_token[token - tokens.first].push_back({weight.row(word), value});
      }
    }
    std::int64_t terms = 0;
    for (int i = 0; i < tokens.count; ++i) {
      if (smoothing > 0 && loss.targets.data[tokens.first + i] != kNoIndex)
        by_token[i].push_back({weight_means_.data(), -smoothing});
      sum_weighted_rows(by_token[i], loss.input_gradient.row(tokens.first + i), weight.cols, Write::overwrite);
      terms += std::ssize(by_token[i]);
    }
    ThreadTeam::count(2 * terms * weight.cols);
  });
}

}  // namespace nmt::kernels::cpu

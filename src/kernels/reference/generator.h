#pragma once

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/pass_scope.h"
#include "kernels/reference/eigen_views.h"
#include "kernels/reference/reference_backend.h"
#include "kernels/sparse_gradient.h"

namespace nmt::kernels {

template <typename T>
void ReferenceBackend<T>::begin_generator_loss(const GeneratorLoss& loss) {
  using namespace reference;
  const PassScope scope(profiler_, "generator", "fwd");
  logits_.resize(static_cast<std::size_t>(loss.inputs.rows) * loss.bias.cols);
  const Matrix logits = Matrix::over(logits_.data(), loss.inputs.rows, loss.bias.cols);
  const auto key = std::exchange(gradient_key_, std::nullopt);  // This GEMM's input is no gradient.
  gemm(loss.inputs, *loss.weight, Orientation::transposed, logits, Write::overwrite);
  gradient_key_ = key;
  view<T>(logits).rowwise() += Row<T>(view<T>(loss.bias));
  for (int r = 0; r < loss.log_sums.rows; ++r) {
    const Row<T> row = view<T>(logits).row(r);
    *loss.log_sums.row<T>(r) = row.maxCoeff() + std::log((row - row.maxCoeff()).exp().sum());
  }
}

// With smoothing e, the wanted distribution is q = (1 - e) onehot + e smoothing_weights. The objective is -q . log p,
// and its gradient at the logits is p - q.
template <typename T>
void ReferenceBackend<T>::end_generator_loss(const GeneratorLoss& loss) {
  using namespace reference;
  const auto timed = [&](std::string_view node, std::string_view pass, const auto& work) {
    const PassScope scope(profiler_, node, pass);
    work();
  };
  const auto smoothing = static_cast<T>(loss.label_smoothing);
  const Row<T> smoothing_weights = loss.smoothing_weights.present()
                                       ? Row<T>(view<T>(loss.smoothing_weights))
                                       : Row<T>(Row<T>::Constant(loss.bias.cols, 1 / static_cast<T>(loss.bias.cols)));
  // The logits become log p, then the gradient.
  Array<T> scores = view<T>(Matrix::over(logits_.data(), loss.inputs.rows, loss.bias.cols));

  timed("criterion", "fwd", [&] {
    zero(loss.log_probs);
    for (int r = 0; r < loss.inputs.rows; ++r) {
      const int target = loss.targets.data[r];
      if (target == kNoIndex) continue;
      // The shard with the target accounts for the log of the sum, and each for its own words' smoothing.
      const T first_logit = scores(r, 0);
      this->loss_totals().objective -= smoothing * (smoothing_weights * scores.row(r)).sum();
      scores.row(r) =
          loss.log_sums.present() ? Row<T>(scores.row(r) - *loss.log_sums.row<T>(r)) : log_softmax<T>(scores.row(r));
      if (target == kInOtherShard) continue;
      const T log_prob = scores(r, target);
      *loss.log_probs.row<T>(r) = log_prob;
      this->loss_totals().negative_log_likelihood -= log_prob;
      this->loss_totals().objective += smoothing * (first_logit - scores(r, 0)) - (1 - smoothing) * log_prob;
    }
  });
  if (!loss.input_gradient.present()) return;

  const bool sparse = loss.sparse_keys.present();
  std::int64_t entries = 0;
  timed("criterion", "bwd", [&] {
    const profiler::Scope scope(sparse ? profiler_ : nullptr, kSparseNode);
    for (int r = 0; r < loss.inputs.rows; ++r) {
      if (loss.targets.data[r] == kNoIndex) {
        scores.row(r).setZero();
        continue;
      }
      const int target = loss.targets.data[r];
      scores.row(r) = scores.row(r).exp();
      for (int word = 0; sparse && word < scores.cols(); ++word) {
        if (word != target) scores(r, word) = sparse_entry(scores(r, word), sparse_stream(loss, r), word);
        if (word == target || scores(r, word) != 0) ++entries;
      }
      scores.row(r) -= smoothing * smoothing_weights;
      if (target != kInOtherShard) scores(r, target) -= 1 - smoothing;
    }
    sum_rows(matrix_over(scores), loss.bias_gradient, loss.write);
  });
  if (!sparse) return timed("generator", "bwd", [&] { generator_gradients(loss, matrix_over(scores)); });
  timed("generator", "bwd", [&] { sparse_generator_gradients(loss, matrix_over(scores)); });
  count_sparse_products(profiler_, loss, entries);
}

// The products with a sparse gradient round no operand, whatever the precision.
template <typename T>
void ReferenceBackend<T>::sparse_generator_gradients(const GeneratorLoss& loss, Matrix logit_gradient) {
  using namespace reference;
  const profiler::Scope scope(profiler_, kSparseNode);
  const bool int8 = std::exchange(int8_, false);
  gemm(logit_gradient, *loss.weight, Orientation::plain, loss.input_gradient, Write::overwrite);
  weight_gradient(logit_gradient, loss.inputs, loss.weight_gradient, loss.write);
  int8_ = int8;
}

// A target's entry is far larger than the rest of its row, so it stays out of the GEMMs, where it would set int8's
// scale. The inputs' gradient takes new scales for each tile of words. A back end may choose other tiles.
template <typename T>
void ReferenceBackend<T>::generator_gradients(const GeneratorLoss& loss, Matrix logit_gradient) {
  using namespace reference;
  constexpr int kTileWords = 512;
  const Matrix weight = loss.weight->values();
  std::vector<T> of_target(loss.inputs.rows);
  for (int r = 0; r < loss.inputs.rows; ++r) {
    if (loss.targets.data[r] >= 0) std::swap(of_target[r], logit_gradient.row<T>(r)[loss.targets.data[r]]);
  }
  for (int first = 0; first < weight.rows; first += kTileWords) {
    const int words = std::min(kTileWords, weight.rows - first);
    gemm(logit_gradient.columns(first, words), Weight(weight.row_range(first, words)), Orientation::plain,
         loss.input_gradient, first == 0 ? Write::overwrite : Write::add);
  }
  weight_gradient(logit_gradient, loss.inputs, loss.weight_gradient, loss.write);
  for (int r = 0; r < loss.inputs.rows; ++r) {
    const int target = loss.targets.data[r];
    if (target < 0) continue;
    view<T>(loss.input_gradient).row(r) += of_target[r] * view<T>(weight).row(target);
    view<T>(loss.weight_gradient).row(target) += of_target[r] * view<T>(loss.inputs).row(r);
  }
}

template <typename T>
void ReferenceBackend<T>::ensemble_log_softmax(Matrix logits, Matrix bias, Matrix total, Write write) {
  using namespace reference;
  for (int r = 0; r < logits.rows; ++r) {
    Row<T> log_probs = log_softmax<T>(view<T>(logits).row(r) + view<T>(bias));
    if (write == Write::add) {
      const Row<T> before = view<T>(total).row(r);
      log_probs = log_probs.max(before) + (-(log_probs - before).abs()).exp().log1p();
    }
    view<T>(total).row(r) = log_probs;
  }
}

template <typename T>
void ReferenceBackend<T>::log_softmax_top_k(const TopK& search) {
  using namespace reference;
  std::vector<int> words(search.logits.cols);
  for (int r = 0; r < search.logits.rows; ++r) {
    const Row<T> log_probs = log_softmax<T>(view<T>(search.logits).row(r) + view<T>(search.bias));
    std::iota(words.begin(), words.end(), 0);
    std::stable_sort(words.begin() + search.reserved, words.end(),
                     [&](int a, int b) { return log_probs[a] > log_probs[b]; });
    for (int k = 0; k < search.log_probs.cols; ++k) {
      search.log_probs.row<T>(r)[k] = log_probs[words[k]];
      search.words.data[r * search.log_probs.cols + k] = words[k];
    }
    const int forced = search.forced_log_probs.cols;
    for (int k = 0; k < forced; ++k)
      search.forced_log_probs.row<T>(r)[k] = log_probs[search.forced.data[r * forced + k]];
  }
}

}  // namespace nmt::kernels

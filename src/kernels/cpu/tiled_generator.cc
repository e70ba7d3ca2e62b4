#include "kernels/cpu/tiled_generator.h"

#include <algorithm>
#include <cmath>

#include "kernels/cpu/simd/elementwise.h"
#include "kernels/cpu/simd/packing.h"
#include "kernels/cpu/simd/softmax.h"

namespace nmt::kernels::cpu {
namespace {

constexpr int kTileWords = 512;
constexpr int kChunkTokens = 128;
constexpr int kTokenMultiple = 16;

// Calls visit(word, token), both relative to the tile, for each target that lies in it.
template <class Visit>
void for_each_target(Indices targets, Range words, Range tokens, const Visit& visit) {
  for (int token = tokens.first; token < std::min(tokens.end(), targets.size); ++token) {
    const int word = targets.data[token];
    if (word >= words.first && word < words.end()) visit(word - words.first, token - tokens.first);
  }
}

}  // namespace

TiledGenerator::TiledGenerator(Workers& workers, std::size_t exponentials_budget)
    : workers_(workers), budget_(exponentials_budget), threads_(workers.team.size()) {}

void TiledGenerator::prepare(const Weight& weight, int rows, Purpose purpose) {
  // A smaller batch may go in fewer, larger passes, so plan for the budget and not for this batch's equal passes.
  reshape(weight.values(), std::min(rows, max_rows_per_pass(weight.values().rows)), purpose);
}

std::size_t TiledGenerator::bytes() const {
  std::size_t total = transposed_inputs_.bytes() + inputs_.bytes() + exponentials_.bytes() + statistics_.bytes();
  for (const PerThread& thread : threads_) total += thread.input_gradient.bytes();
  return total;
}

void TiledGenerator::run(const GeneratorLoss& loss, LossTotals& totals) {
  const int rows = loss.inputs.rows;
  if (rows == 0) return;
  const Purpose purpose = loss.input_gradient.present() ? Purpose::training : Purpose::inference;
  const int passes = divide_up(rows, max_rows_per_pass(loss.weight->values().rows));
  const int rows_per_pass = round_up(divide_up(rows, passes), TileFormat::kBlockColumns);
  for (int first = 0; first < rows; first += rows_per_pass) {
    const GeneratorLoss part = loss.row_range(first, std::min(rows_per_pass, rows - first));
    reshape(part.weight->values(), part.inputs.rows, purpose);
    forward(part, totals);
    if (purpose == Purpose::training) backward(part);
  }
}

int TiledGenerator::max_rows_per_pass(int words) const {
  constexpr std::size_t kBlock = TileFormat::kBlockColumns;
  constexpr std::size_t kMaxBlocks = 64;  // This bounds each thread's input gradient when the vocabulary is small.
  const std::size_t block_bytes = kBlock * words * workers_.format.element_bytes();
  return static_cast<int>(std::clamp<std::size_t>(budget_ / block_bytes, 1, kMaxBlocks) * kBlock);
}

void TiledGenerator::reshape(Matrix weight, int rows, Purpose purpose) {
  const TileFormat format = workers_.format;
  words_ = weight.rows;
  hidden_ = weight.cols;
  // The tiles are equal, with a whole number for each thread, unless that would make them too thin for a fast GEMM.
  const int threads = workers_.team.size();
  tile_words_ = std::max(64, round_up(divide_up(words_, round_up(divide_up(words_, kTileWords), threads)), 2));
  tiles_ = divide_up(words_, tile_words_);
  tokens_ = round_up(rows, kTokenMultiple);
  keep_exponentials_ = purpose == Purpose::training;

  transposed_inputs_.reshape(format, hidden_, tokens_, kChunkTokens);
  const Matrix statistics =
      Matrix::over(statistics_.reserve<float>(std::size_t{3} * tiles_ * tokens_), 3 * tiles_, tokens_);
  factors_ = statistics.top(tiles_);
  exponential_sums_ = statistics.row_range(tiles_, tiles_);
  logit_sums_ = statistics.row_range(2 * tiles_, tiles_);
  for (std::vector<float>* per_token : {&target_logits_, &log_sums_, &smoothing_}) per_token->assign(tokens_, 0);
  uniform_weights_.assign(tile_words_, 1.0F / static_cast<float>(words_));
  if (!keep_exponentials_) return;

  exponentials_.reserve(static_cast<std::size_t>(words_) * tokens_ * format.element_bytes());
  inputs_.reshape(format, tokens_, hidden_, hidden_);
  for (int thread = 0; thread < threads; ++thread) {
    if (partition(tiles_, threads, thread).count == 0) continue;
    threads_[thread].input_gradient.reserve<float>(static_cast<std::size_t>(hidden_) * tokens_);
  }
}

Range TiledGenerator::words_of(int tile) const {
  return {tile * tile_words_, std::min(tile_words_, words_ - tile * tile_words_)};
}

const float* TiledGenerator::smoothing_weights_of(const GeneratorLoss& loss, int tile) const {
  return loss.smoothing_weights.present() ? loss.smoothing_weights.row(0) + words_of(tile).first
                                          : uniform_weights_.data();
}

Matrix TiledGenerator::exponentials(int tile, int chunk) const {
  const Range words = words_of(tile);
  const Range tokens = transposed_inputs_.columns(chunk);
  const int element_bytes = workers_.format.element_bytes();
  const std::ptrdiff_t before = std::ptrdiff_t{words.first} * tokens_ + std::ptrdiff_t{words.count} * tokens.first;
  return {exponentials_.data() + before * element_bytes, words.count, tokens.count, tokens.count, element_bytes};
}

Matrix TiledGenerator::input_gradient(int thread, int chunk) const {
  const Range tokens = transposed_inputs_.columns(chunk);
  auto* all = threads_[thread].input_gradient.data<float>();
  return Matrix::over(all + std::ptrdiff_t{hidden_} * tokens.first, hidden_, tokens.count);
}

void TiledGenerator::forward(const GeneratorLoss& loss, LossTotals& totals) {
  {
    const auto scope = timed("generator", "fwd");
    transposed_inputs_.pack({loss.inputs, true}, workers_.team);
  }
  workers_.team.for_each(tiles_, [&](int tile, int thread) { forward_tile(loss, tile, thread); });

  const auto scope = timed("criterion", "fwd");
  workers_.team.for_rows(tokens_ / kTokenMultiple, tiles_ * kTokenMultiple * 8, [&](Range vectors) {
    const Range tokens{vectors.first * kTokenMultiple, vectors.count * kTokenMultiple};
    normalise_tiles(factors_.columns(tokens.first, tokens.count), exponential_sums_.columns(tokens.first, tokens.count),
                    &log_sums_[tokens.first]);
  });
  add_losses(loss, totals);
}

void TiledGenerator::forward_tile(const GeneratorLoss& loss, int tile, int thread) {
  const TileFormat format = workers_.format;
  Worker& worker = workers_.each[thread];
  const Range words = words_of(tile);
  const float* bias = loss.bias.row(0) + words.first;
  std::byte* weight = worker.left.reserve(format.left_bytes(words.count, hidden_));

  for (int chunk = 0; chunk < transposed_inputs_.count(); ++chunk) {
    const Range tokens = transposed_inputs_.columns(chunk);
    const Matrix logits = worker.output_tile(words.count, tokens.count);
    {
      const auto scope = timed("generator", "fwd");
      if (chunk == 0)
        pack_left(format, {loss.weight->values().row_range(words.first, words.count)}, hidden_, weight, {0, hidden_});
      worker.kernel.gemm(weight, transposed_inputs_.data(chunk), hidden_, logits, Write::overwrite);
    }
    const auto scope = timed("criterion", "fwd");
    for_each_target(loss.targets, words, tokens, [&](int word, int token) {
      target_logits_[tokens.first + token] = logits.row(word)[token] + bias[word];
    });
    const TileStatistics statistics{factors_.row(tile) + tokens.first, exponential_sums_.row(tile) + tokens.first,
                                    logit_sums_.row(tile) + tokens.first};
    exponentiate_tile(logits, bias, smoothing_weights_of(loss, tile), statistics,
                      keep_exponentials_ ? exponentials(tile, chunk) : logits);
  }
}

void TiledGenerator::add_losses(const GeneratorLoss& loss, LossTotals& totals) {
  const double smoothing = loss.label_smoothing;
  const Matrix logit_totals = logit_sums_.top(1);
  column_sums(logit_sums_.row_range(1, tiles_ - 1), logit_totals, Write::add);
  for (int token = 0; token < tokens_; ++token) {
    const bool has_row = token < loss.targets.size;
    if (has_row) *loss.log_probs.row(token) = 0;
    if (!has_row || loss.targets.data[token] == kNoIndex) {
      for (int tile = 0; tile < tiles_; ++tile) factors_.row(tile)[token] = 0;
      continue;
    }
    const float log_prob = target_logits_[token] - log_sums_[token];
    const double mean_log_prob = static_cast<double>(logit_totals.row(0)[token]) - log_sums_[token];
    *loss.log_probs.row(token) = log_prob;
    smoothing_[token] = static_cast<float>(smoothing);
    totals.negative_log_likelihood -= log_prob;
    totals.objective -= (1 - smoothing) * log_prob + smoothing * mean_log_prob;
  }
}

void TiledGenerator::backward(const GeneratorLoss& loss) {
  {
    const auto scope = timed("generator", "bwd");
    inputs_.pack({loss.inputs}, workers_.team);
  }
  // The partition is fixed, because each thread sums its own tiles' part of the inputs' gradient.
  workers_.team.run([&](int thread) {
    const Range mine = partition(tiles_, workers_.team.size(), thread);
    for (int tile = mine.first; tile < mine.end(); ++tile) {
      backward_tile(loss, tile, thread, tile == mine.first ? Write::overwrite : Write::add);
    }
  });
  const auto scope = timed("generator", "bwd");
  workers_.team.for_each(transposed_inputs_.count(),
                         [&](int chunk, int /*thread*/) { join_input_gradients(loss, chunk); });
}

void TiledGenerator::join_input_gradients(const GeneratorLoss& loss, int chunk) const {
  const int threads = workers_.team.size();
  const int first = transposed_inputs_.columns(chunk).first;
  const Range rows{first, std::min(kChunkTokens, loss.inputs.rows - first)};
  Matrix total;
  for (int thread = 0; thread < threads; ++thread) {
    if (partition(tiles_, threads, thread).count == 0) continue;
    if (total.present()) {
      copy_rows(input_gradient(thread, chunk), total, Write::add);
    } else {
      total = input_gradient(thread, chunk);
    }
  }
  transpose(total.columns(0, rows.count), loss.input_gradient.row_range(rows.first, rows.count));
}

// Returns the gradient of a tile's logits, and adds it to the bias's gradient.
Matrix TiledGenerator::logit_gradient(const GeneratorLoss& loss, int tile, int chunk, Worker& worker) const {
  const auto scope = timed("criterion", "bwd");
  const Range words = words_of(tile);
  const Range tokens = transposed_inputs_.columns(chunk);
  const auto confidence = static_cast<float>(1 - loss.label_smoothing);
  const float* smoothing_weights = smoothing_weights_of(loss, tile);
  float* bias_gradient = loss.bias_gradient.row(0) + words.first;
  if (chunk == 0 && loss.write == Write::overwrite) std::fill_n(bias_gradient, words.count, 0.0F);

  const Matrix gradient = worker.output_tile(words.count, tokens.count);
  tile_gradient(exponentials(tile, chunk), factors_.row(tile) + tokens.first, &smoothing_[tokens.first],
                smoothing_weights, gradient, bias_gradient);
  for_each_target(loss.targets, words, tokens, [&](int word, int token) {
    // The target's gradient comes from its log-probability, since a bf16 exponential has too few digits for p - 1.
    const float exact = std::exp(*loss.log_probs.row(tokens.first + token)) -
                        smoothing_[tokens.first + token] * smoothing_weights[word] - confidence;
    bias_gradient[word] += exact - gradient.row(word)[token];
    gradient.row(word)[token] = exact;
  });
  return gradient;
}

// With G the gradient of the tile's logits: d weight = G . inputs, and d inputs^T = weight^T . G.
void TiledGenerator::backward_tile(const GeneratorLoss& loss, int tile, int thread, Write input_write) {
  const TileFormat format = workers_.format;
  Worker& worker = workers_.each[thread];
  const Range words = words_of(tile);
  std::byte* transposed_weight = threads_[thread].transposed_weight.reserve(format.left_bytes(hidden_, words.count));
  std::byte* left = worker.left.reserve(format.left_bytes(words.count, tokens_));

  for (int chunk = 0; chunk < transposed_inputs_.count(); ++chunk) {
    const Range tokens = transposed_inputs_.columns(chunk);
    const Matrix gradient = logit_gradient(loss, tile, chunk, worker);
    const auto scope = timed("generator", "bwd");
    if (chunk == 0) {
      pack_left(format, {loss.weight->values().row_range(words.first, words.count), true}, words.count,
                transposed_weight, {0, words.count});
    }
    std::byte* right = worker.right.reserve(format.right_bytes(words.count, tokens.count));
    pack_left(format, {gradient}, tokens_, left, tokens);
    pack_right(format, {gradient}, words.count, tokens.count, right);
    worker.kernel.gemm(transposed_weight, right, words.count, input_gradient(thread, chunk), input_write);
  }
  const auto scope = timed("generator", "bwd");
  worker.gemm(left, inputs_.data(0), tokens_, loss.weight_gradient.row_range(words.first, words.count), loss.write);
}

}  // namespace nmt::kernels::cpu

#include "kernels/cpu/tiled_generator.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>

#include "kernels/cpu/simd/elementwise.h"
#include "kernels/cpu/simd/packing.h"
#include "kernels/cpu/simd/softmax.h"
#include "kernels/sparse_gradient.h"

namespace nmt::kernels::cpu {
namespace {

constexpr int kTileWords = 512;
constexpr int kChunkTokens = 128;
constexpr int kTokenMultiple = 16;
constexpr int kLogitOperations = 8;  // Each pass over the logits counts as this many for each.

// The tiles are transposed, so each of these roundings goes to the other side.
constexpr GemmRounding kForward = input_times_weight(std::nullopt);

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
    : workers_(workers), budget_(exponentials_budget) {}

void TiledGenerator::prepare(const Weight& weight, int rows, Purpose purpose) {
  // A smaller batch may go in fewer, larger passes, so plan for the budget and not for this batch's equal passes.
  reshape(weight.values(), std::min(rows, max_rows_per_pass(weight.values().rows)), purpose);
}

std::size_t TiledGenerator::bytes() const {
  std::size_t total = transposed_inputs_.bytes() + inputs_.bytes() + exponentials_.bytes() + statistics_.bytes();
  for (const PackedTile& tile : round_) total += tile.transposed_weight.bytes() + tile.logit_gradient.bytes();
  return total + input_gradient_.bytes();
}

void TiledGenerator::run(const GeneratorLoss& loss, LossTotals& totals) {
  const int rows = loss.inputs.rows;
  if (rows == 0) return;
  const int passes = divide_up(rows, max_rows_per_pass(loss.weight->values().rows));
  const int rows_per_pass = round_up(divide_up(rows, passes), TileFormat::kBlockColumns);
  for (int first = 0; first < rows; first += rows_per_pass) {
    const GeneratorLoss part = loss.row_range(first, std::min(rows_per_pass, rows - first));
    begin(part);
    end(part, totals);
  }
}

int TiledGenerator::max_rows_per_pass(int words) const {
  constexpr std::size_t kBlock = TileFormat::kBlockColumns;
  constexpr std::size_t kMaxBlocks = kInt8SlabTokens / kBlock;  // This also bounds a round's memory.
  const std::size_t block_bytes = kBlock * words * exponential_bytes();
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
  for (std::vector<float>* per_token : {&target_logits_, &log_sums_, &target_gradients_, &smoothing_})
    per_token->assign(tokens_, 0);
  uniform_weights_.assign(tile_words_, 1.0F / static_cast<float>(words_));
  if (!keep_exponentials_) return;

  exponentials_.reserve(static_cast<std::size_t>(words_) * tokens_ * exponential_bytes());
  inputs_.reshape(format, tokens_, hidden_, hidden_);
  input_gradient_.reserve<float>(static_cast<std::size_t>(hidden_) * tokens_);
  reshape_rounds();
}

// More tiles in a round mean fewer barriers, but only a few rounds' worth of memory stays in the last cache.
void TiledGenerator::reshape_rounds() {
  constexpr int kRoundTiles = 4;
  constexpr int kBlocksPerThread = 2;
  const TileFormat format = workers_.format;
  const int threads = workers_.team.size();
  const int chunks = transposed_inputs_.count();
  round_tiles_ = std::min(tiles_, round_up(kRoundTiles, threads));
  hidden_blocks_ =
      count_row_blocks(hidden_, std::min(hidden_, divide_up(kBlocksPerThread * threads, chunks) + 1), chunks, threads);
  if (std::ssize(round_) < round_tiles_) round_.resize(round_tiles_);
  for (PackedTile& tile : round_) {
    tile.transposed_weight.reserve(format.left_bytes(hidden_, tile_words_));
    tile.logit_gradient.reserve(format.right_bytes(tile_words_, tokens_));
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
  const int element_bytes = exponential_bytes();
  const std::ptrdiff_t before = std::ptrdiff_t{words.first} * tokens_ + std::ptrdiff_t{words.count} * tokens.first;
  return {exponentials_.data() + before * element_bytes, words.count, tokens.count, tokens.count, element_bytes};
}

std::byte* TiledGenerator::transposed_weight(int tile, int block) const {
  return round_[tile % round_tiles_].transposed_weight.data() +
         workers_.format.left_bytes(partition(hidden_, hidden_blocks_, block).first, tile_words_);
}

std::byte* TiledGenerator::packed_gradient(int tile, int chunk) const {
  return round_[tile % round_tiles_].logit_gradient.data() +
         workers_.format.right_bytes(tile_words_, chunk * kChunkTokens);
}

void TiledGenerator::begin(const GeneratorLoss& loss) {
  reshape(loss.weight->values(), loss.inputs.rows,
          loss.input_gradient.present() ? Purpose::training : Purpose::inference);
  {
    const auto scope = timed("generator", "fwd");
    transposed_inputs_.pack({loss.inputs, true, kForward.left}, workers_.team);
  }
  workers_.team.for_each(tiles_, [&](int tile, int thread) { forward_tile(loss, tile, thread); });

  const auto scope = timed("criterion", "fwd");
  workers_.team.for_rows(tokens_ / kTokenMultiple, tiles_ * kTokenMultiple * 8, [&](Range vectors) {
    const Range tokens{vectors.first * kTokenMultiple, vectors.count * kTokenMultiple};
    normalise_tiles(factors_.columns(tokens.first, tokens.count), exponential_sums_.columns(tokens.first, tokens.count),
                    &log_sums_[tokens.first]);
  });
  for (int token = 0; token < loss.log_sums.rows; ++token) *loss.log_sums.row(token) = log_sums_[token];
}

void TiledGenerator::end(const GeneratorLoss& loss, LossTotals& totals) {
  {
    const auto scope = timed("criterion", "fwd");
    take_log_sums(loss.log_sums);
    add_losses(loss, totals);
  }
  if (loss.input_gradient.present()) loss.sparse_keys.present() ? sparse_backward(loss) : backward(loss);
}

// A shard's probabilities shrink by its share of the whole softmax's sum.
void TiledGenerator::take_log_sums(Matrix log_sums) {
  std::vector<float> shares(log_sums.rows);
  for (int token = 0; token < log_sums.rows; ++token) {
    shares[token] = std::exp(log_sums_[token] - *log_sums.row(token));
    log_sums_[token] = *log_sums.row(token);
  }
  for (int tile = 0; tile < tiles_; ++tile)
    std::transform(shares.begin(), shares.end(), factors_.row(tile), factors_.row(tile), std::multiplies{});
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
        pack_left(format, {loss.weight->values().row_range(words.first, words.count), false, kForward.right}, hidden_,
                  weight);
      worker.kernel.gemm(weight, transposed_inputs_.data(chunk), hidden_, logits, Write::overwrite);
    }
    const auto scope = timed("criterion", "fwd");
    for_each_target(loss.targets, words, tokens, [&](int word, int token) {
      target_logits_[tokens.first + token] = logits.row(word)[token] + bias[word];
    });
    const TileStatistics statistics{factors_.row(tile) + tokens.first, exponential_sums_.row(tile) + tokens.first,
                                    logit_sums_.row(tile) + tokens.first};
    const Matrix kept = keep_exponentials_ ? exponentials(tile, chunk) : logits;
    exponentiate_tile(logits, bias, smoothing_weights_of(loss, tile), statistics, kept);
    ThreadTeam::count(static_cast<std::int64_t>(kLogitOperations * logits.size()));
    for_each_target(loss.targets, words, tokens, [&](int word, int token) {
      std::memset(kept.row_range(word, 1).columns(token, 1).data, 0, kept.element_bytes);
    });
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
    smoothing_[token] = static_cast<float>(smoothing);
    if (loss.targets.data[token] == kInOtherShard) {
      totals.objective -= smoothing * logit_totals.row(0)[token];
      continue;
    }
    const float log_prob = target_logits_[token] - log_sums_[token];
    const double mean_log_prob = static_cast<double>(logit_totals.row(0)[token]) - log_sums_[token];
    *loss.log_probs.row(token) = log_prob;
    target_gradients_[token] = std::exp(log_prob) - static_cast<float>(1 - smoothing);
    totals.negative_log_likelihood -= log_prob;
    totals.objective -= (1 - smoothing) * log_prob + smoothing * mean_log_prob;
  }
}

void TiledGenerator::backward(const GeneratorLoss& loss) {
  {
    const auto scope = timed("generator", "bwd");
    inputs_.pack({loss.inputs, false, gradient_times_input(workers_.gradient_key).right}, workers_.team);
  }
  for (int first = 0; first < tiles_; first += round_tiles_) {
    const Range tiles{first, std::min(round_tiles_, tiles_ - first)};
    workers_.team.for_each(tiles.count,
                           [&](int item, int thread) { backward_tile(loss, first + item, workers_.each[thread]); });
    const auto scope = timed("generator", "bwd");
    const int chunks = transposed_inputs_.count();
    workers_.team.for_each(chunks * hidden_blocks_, [&](int item, int thread) {
      backward_block(loss, tiles, item % chunks, item / chunks, workers_.each[thread]);
    });
  }
}

// With G the gradient of the tile's logits: d weight = G . inputs.
void TiledGenerator::backward_tile(const GeneratorLoss& loss, int tile, Worker& worker) const {
  const TileFormat format = workers_.format;
  const Range words = words_of(tile);
  const Rounding for_weights = gradient_times_input(workers_.gradient_key).left;
  const GemmRounding for_inputs = input_times_weight(workers_.gradient_key);
  const std::vector<float> largest = format.quantized() ? largest_gradients(loss, tile) : std::vector<float>();
  std::byte* left = worker.left.reserve(format.left_bytes(words.count, tokens_));
  for (int chunk = 0; chunk < transposed_inputs_.count(); ++chunk) {
    const Range tokens = transposed_inputs_.columns(chunk);
    const Matrix gradient = logit_gradient(loss, tile, chunk, worker);
    const auto scope = timed("generator", "bwd");
    pack_left(format, {gradient, false, for_weights}, tokens_, left, {tokens, largest.data()});
    pack_right(format, {gradient, false, for_inputs.left}, words.count, tokens.count, packed_gradient(tile, chunk));
  }

  const auto scope = timed("generator", "bwd");
  const Matrix weight_gradient = loss.weight_gradient.row_range(words.first, words.count);
  worker.gemm(left, inputs_.data(0), tokens_, weight_gradient, loss.write);
  for_each_target(loss.targets, words, {0, tokens_}, [&](int word, int token) {
    add_scaled_rows(loss.inputs.row_range(token, 1), target_gradients_[token], weight_gradient.row_range(word, 1));
    loss.bias_gradient.row(0)[words.first + word] += target_gradients_[token];
  });
  const Matrix weight = loss.weight->values().row_range(words.first, words.count);
  for (int block = 0; block < hidden_blocks_; ++block) {
    const Range units = partition(hidden_, hidden_blocks_, block);
    pack_left(format, {weight.columns(units.first, units.count), true, for_inputs.right}, words.count,
              transposed_weight(tile, block));
  }
}

// A word's scale spans all the chunks, so it must be known before the first is packed.
std::vector<float> TiledGenerator::largest_gradients(const GeneratorLoss& loss, int tile) const {
  const auto scope = timed("criterion", "bwd");
  std::vector<float> largest(words_of(tile).count);
  for (int chunk = 0; chunk < transposed_inputs_.count(); ++chunk) {
    const int first = transposed_inputs_.columns(chunk).first;
    measure_tile_gradient(exponentials(tile, chunk), factors_.row(tile) + first, &smoothing_[first],
                          smoothing_weights_of(loss, tile), largest.data());
  }
  return largest;
}

// Returns the gradient of a tile's logits, without the targets' terms, and adds it to the bias's gradient.
Matrix TiledGenerator::logit_gradient(const GeneratorLoss& loss, int tile, int chunk, Worker& worker) const {
  const auto scope = timed("criterion", "bwd");
  const Range words = words_of(tile);
  const Range tokens = transposed_inputs_.columns(chunk);
  float* bias_gradient = loss.bias_gradient.row(0) + words.first;
  if (chunk == 0 && loss.write == Write::overwrite) std::fill_n(bias_gradient, words.count, 0.0F);
  const Matrix gradient = worker.output_tile(words.count, tokens.count);
  tile_gradient(exponentials(tile, chunk), factors_.row(tile) + tokens.first, &smoothing_[tokens.first],
                smoothing_weights_of(loss, tile), gradient, bias_gradient);
  ThreadTeam::count(static_cast<std::int64_t>(kLogitOperations * gradient.size()));
  return gradient;
}

// d inputs^T = weight^T . G, for one block of units and one chunk of tokens. The last round writes it out.
void TiledGenerator::backward_block(const GeneratorLoss& loss, Range tiles, int chunk, int block,
                                    Worker& worker) const {
  const Range units = partition(hidden_, hidden_blocks_, block);
  const Range tokens = transposed_inputs_.columns(chunk);
  const Matrix sums =
      Matrix::over(input_gradient_.data<float>() + std::ptrdiff_t{hidden_} * tokens.first, hidden_, tokens.count)
          .row_range(units.first, units.count);
  for (int tile = tiles.first; tile < tiles.end(); ++tile) {
    worker.kernel.gemm(transposed_weight(tile, block), packed_gradient(tile, chunk), words_of(tile).count, sums,
                       tile == 0 ? Write::overwrite : Write::add);
  }
  if (tiles.end() < tiles_) return;

  const int rows = std::min(tokens.count, loss.inputs.rows - tokens.first);
  const Matrix output = loss.input_gradient.row_range(tokens.first, rows).columns(units.first, units.count);
  transpose(sums.columns(0, rows), output);
  const Matrix weight = loss.weight->values().columns(units.first, units.count);
  for_each_target(loss.targets, {0, words_}, tokens, [&](int word, int token) {
    add_scaled_rows(weight.row_range(word, 1), target_gradients_[tokens.first + token], output.row_range(token, 1));
  });
}

void TiledGenerator::sparse_backward(const GeneratorLoss& loss) {
  profiler::Profiler* profiler = workers_.team.profiler();
  const auto timed_sparse = [&](std::string_view node, const auto& work) {
    const auto pass = timed(node, "bwd");
    const profiler::Scope scope(profiler, kSparseNode);
    work();
  };
  streams_.assign(tokens_, 0);
  for (int token = 0; token < loss.inputs.rows; ++token) streams_[token] = sparse_stream(loss, token);
  timed_sparse("generator", [&] { sparse_.begin(loss, tiles_, kChunkTokens); });
  workers_.team.for_each(tiles_, [&](int tile, int thread) {
    timed_sparse("criterion", [&] { select_tile(loss, tile); });
    timed_sparse("generator", [&] {
      sparse_.weight_gradient(loss, tile, words_of(tile), smoothing_weights_of(loss, tile), thread);
    });
  });
  timed_sparse("generator", [&] { sparse_.input_gradient(loss); });
  count_sparse_products(profiler, loss, sparse_.count());
}

// No draw keeps a target, whose exponential is 0, nor a token without one, whose factor is 0.
void TiledGenerator::select_tile(const GeneratorLoss& loss, int tile) {
  const Range words = words_of(tile);
  for (int chunk = 0; chunk < transposed_inputs_.count(); ++chunk) {
    const Range tokens = transposed_inputs_.columns(chunk);
    std::vector<SparseEntry>& entries = sparse_.entries(tile, chunk);
    select_entries({exponentials(tile, chunk), factors_.row(tile) + tokens.first, &streams_[tokens.first], words.first,
                    tokens.first},
                   entries);
    for_each_target(loss.targets, words, tokens, [&](int word, int token) {
      entries.push_back({words.first + word, tokens.first + token, target_gradients_[tokens.first + token]});
    });
    ThreadTeam::count(std::int64_t{kLogitOperations} * words.count * tokens.count);
  }
}

}  // namespace nmt::kernels::cpu

#include <algorithm>
#include <cfloat>
#include <climits>

#include "kernels/cuda/device/launchers.h"
#include "kernels/cuda/device/reductions.cuh"

// A block takes one row of logits.
namespace nmt::kernels::cuda {
namespace {

constexpr int kMaxRowThreads = 512;

int threads_for(int words) { return std::min(kMaxRowThreads, round_up(divide_up(words, 16), kWarp)); }

struct RowSummary {
  float log_total;   // of the exponentials
  float mean_logit;  // weighted by the shares
};

// Each word's share of the label smoothing. See GeneratorLoss::sample_shares.
struct Shares {
  __host__ __device__ Shares(const Matrix& of_sample, int words)
      : sample(of_sample), even(1.0F / static_cast<float>(words)) {}

  __device__ __forceinline__ Quad load(int col) const {
    return sample.data != nullptr ? sample.load(0, col) : Quad{{even, even, even, even}};
  }

  View sample;
  float even;
};

// In one pass: each thread rescales its sum of exponentials whenever its maximum grows.
__device__ __forceinline__ RowSummary summarise_row(const View& logits, const View& bias, const Shares& shares) {
  float largest = -FLT_MAX;
  float total = 0;
  float mean_logit = 0;
  for (int col = threadIdx.x * 4; col < logits.cols; col += blockDim.x * 4) {
    const Quad loaded = logits.load(blockIdx.x, col) + bias.load(0, col);
    const Quad x = each_lane([&](int i) { return col + i < logits.cols ? loaded[i] : -INFINITY; });
    const float grown = fmaxf(fmaxf(largest, fmaxf(x[0], x[1])), fmaxf(x[2], x[3]));
    total = total * expf(largest - grown) + expf(x[0] - grown) + expf(x[1] - grown) + expf(x[2] - grown) +
            expf(x[3] - grown);
    largest = grown;
    mean_logit += dot(loaded, shares.load(col));
  }
  const float row_largest = block_reduce(largest, Max());
  return {row_largest + logf(block_reduce(total * expf(largest - row_largest), Sum())),
          block_reduce(mean_logit, Sum())};
}

__device__ __forceinline__ float log_total_of(const View& logits, const View& bias) {
  return summarise_row(logits, bias, Shares(Matrix{}, logits.cols)).log_total;
}

__global__ void __launch_bounds__(kMaxRowThreads)
    row_loss_kernel(View logits, View bias, Shares shares, const std::int32_t* targets, float smoothing, View log_probs,
                    RowLoss* rows) {
  const int row = blockIdx.x;
  const int target = targets[row];
  RowLoss result{};
  if (target != kNoIndex) {
    const RowSummary summary = summarise_row(logits, bias, shares);
    const float log_prob = logits.at(row, target) + bias.at(0, target) - summary.log_total;
    const float mean_log_prob = summary.mean_logit - summary.log_total;
    result = {summary.log_total, log_prob, -(1 - smoothing) * log_prob - smoothing * mean_log_prob};
  }
  if (threadIdx.x > 0) return;
  rows[row] = result;
  log_probs.at(row, 0) = result.log_prob;
}

__global__ void __launch_bounds__(kMaxRowThreads)
    add_losses_kernel(const RowLoss* rows, int count, LossTotals* totals) {
  double log_prob = 0;
  double objective = 0;
  for (int row = threadIdx.x; row < count; row += blockDim.x) {
    log_prob += rows[row].log_prob;
    objective += rows[row].objective;
  }
  log_prob = block_reduce(log_prob, Sum());
  objective = block_reduce(objective, Sum());
  if (threadIdx.x > 0) return;
  totals->negative_log_likelihood -= log_prob;
  totals->objective += objective;
}

__global__ void __launch_bounds__(kMaxRowThreads) mix_kernel(View logits, View bias, View total, Write write) {
  const float log_total = log_total_of(logits, bias);
  for (int col = threadIdx.x * 4; col < logits.cols; col += blockDim.x * 4) {
    const Quad x = logits.load(blockIdx.x, col) + bias.load(0, col);
    const Quad before = write == Write::add ? total.load(blockIdx.x, col) : Quad{};
    total.store(blockIdx.x, col, each_lane([&](int i) {
                  const float log_prob = x[i] - log_total;
                  return write == Write::add ? fmaxf(log_prob, before[i]) + log1pf(expf(-fabsf(log_prob - before[i])))
                                             : log_prob;
                }));
  }
}

// Each round finds the best word that ranks after the previous round's.
__global__ void __launch_bounds__(kMaxRowThreads) best_words_kernel(BestWords search) {
  const int row = blockIdx.x;
  const View logits(search.logits);
  const View bias(search.bias);
  const View log_probs(search.log_probs);
  const float log_total = log_total_of(logits, bias);
  float last_score = INFINITY;
  int last_word = -1;
  for (int rank = 0; rank < log_probs.cols; ++rank) {
    int word = rank;
    if (rank >= search.reserved) {
      float score = -INFINITY;
      word = INT_MAX;
      for (int candidate = search.reserved + threadIdx.x; candidate < logits.cols; candidate += blockDim.x) {
        const float x = logits.at(row, candidate) + bias.at(0, candidate);
        const bool after_last = x < last_score || (x == last_score && candidate > last_word);
        if (!after_last || (x <= score && word != INT_MAX)) continue;
        score = x;
        word = candidate;
      }
      last_score = block_reduce(score, Max());
      last_word = block_reduce(score == last_score ? word : INT_MAX, Min());
      word = last_word == INT_MAX ? rank : last_word;  // only NaNs are left, and `log_total` shows it
    }
    if (threadIdx.x > 0) continue;
    search.words.data[row * log_probs.cols + rank] = word;
    log_probs.at(row, rank) = logits.at(row, word) + bias.at(0, word) - log_total;
  }
}

}  // namespace

void softmax_loss(cudaStream_t stream, const GeneratorLoss& loss, Matrix logits, RowLoss* rows, LossTotals* totals) {
  launch(row_loss_kernel, logits.rows, threads_for(logits.cols), stream, View(logits), View(loss.bias),
         Shares(loss.sample_shares, logits.cols), loss.targets.data, static_cast<float>(loss.label_smoothing),
         View(loss.log_probs), rows);
  launch(add_losses_kernel, 1, threads_for(logits.rows), stream, rows, logits.rows, totals);
}

void softmax_gradient(cudaStream_t stream, const GeneratorLoss& loss, Matrix logits, const RowLoss* rows,
                      Matrix gradient) {
  const View scores(logits);
  const View bias(loss.bias);
  const std::int32_t* targets = loss.targets.data;
  const Shares shares(loss.sample_shares, logits.cols);
  const auto smoothing = static_cast<float>(loss.label_smoothing);
  const auto target_share = static_cast<float>(1 - loss.label_smoothing);
  sum_columns(stream, gradient.rows, gradient.cols, loss.bias_gradient, loss.write, [=] __device__(int row, int col) {
    const int target = row < scores.rows ? targets[row] : kNoIndex;
    Quad result{};
    if (target != kNoIndex) {
      const Quad x = scores.load(row, col) + bias.load(0, col);
      const Quad smoothed = smoothing * shares.load(col);
      const float log_total = rows[row].log_total;
      result = each_lane([&](int i) {
        return col + i < scores.cols ? expf(x[i] - log_total) - smoothed[i] - (col + i == target ? target_share : 0)
                                     : 0;
      });
    }
    if (gradient.element_bytes == sizeof(float)) {
      scores.store(row, col, result);
    } else {
      reinterpret_cast<uint2*>(gradient.data)[(row * gradient.pitch + col) / 4] =
          uint2{pack_bf16(result[0], result[1]), pack_bf16(result[2], result[3])};
    }
    return result;
  });
}

void mix_distributions(cudaStream_t stream, Matrix logits, Matrix bias, Matrix total, Write write) {
  launch(mix_kernel, logits.rows, threads_for(logits.cols), stream, View(logits), View(bias), View(total), write);
}

void best_words(cudaStream_t stream, const BestWords& search) {
  launch(best_words_kernel, search.logits.rows, threads_for(search.logits.cols), stream, search);
}

}  // namespace nmt::kernels::cuda

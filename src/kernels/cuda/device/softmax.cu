#include "kernels/cuda/device/launchers.h"
#include "kernels/cuda/device/logit_rows.cuh"

namespace nmt::kernels::cuda {
namespace {

// Returns each word's weight in the label smoothing. See GeneratorLoss::smoothing_weights.
template <bool kAligned>
__device__ __forceinline__ Float4 smoothing_weights_at(const GeneratorLoss& loss, int col) {
  const Float4View<kAligned> sample(loss.smoothing_weights);
  const float even = 1.0F / static_cast<float>(loss.bias.cols);
  return sample.present() ? sample.load(0, col) : Float4{{even, even, even, even}};
}

template <bool kAligned>
__global__ void __launch_bounds__(kMaxRowThreads)
    measure_rows_kernel(GeneratorLoss loss, Float4View<kAligned> logits, RowStatistics* rows) {
  const int row = blockIdx.x;
  const int target = loss.targets.data[row];
  RowStatistics result{};
  if (target != kNoIndex) {
    const Float4View<kAligned> bias(loss.bias);
    float mean_logit = 0;
    const float log_sum = log_sum_exp(logits, bias, [&](int col, Float4 x) {
      mean_logit += logits.dot(col, x, smoothing_weights_at<kAligned>(loss, col));
    });
    result = {log_sum, target >= 0 ? logits.at(row, target) + bias.at(0, target) : 0, block_reduce(mean_logit, Sum())};
  }
  if (threadIdx.x == 0) rows[row] = result;
}

__global__ void __launch_bounds__(kMaxRowThreads)
    add_losses_kernel(GeneratorLoss loss, const RowStatistics* rows, LossTotals* totals) {
  double log_prob = 0;
  double objective = 0;
  const auto smoothing = static_cast<float>(loss.label_smoothing);
  with_batched_loads<4>(
      threadIdx.x, loss.inputs.rows, blockDim.x,
      [&](int row) { return gpu::loss_of_row(rows[row], loss.targets.data[row], smoothing); },
      [&](int row, gpu::RowLoss own) {
        ScalarView(loss.log_probs).set(row, 0, own.log_prob);
        log_prob += own.log_prob;
        objective += own.objective;
      });
  log_prob = block_reduce(log_prob, Sum());
  objective = block_reduce(objective, Sum());
  if (threadIdx.x > 0) return;
  totals->negative_log_likelihood -= log_prob;
  totals->objective += objective;
}

// A block walks down a strip of columns, so that it can sum the bias's gradient as it goes.
constexpr int kGradientThreads = 256;
constexpr int kGradientVectors = 32;
constexpr int kGradientBlocks = 3;  // This many blocks fit on a multiprocessor.

template <bool kAligned>
__global__ void __launch_bounds__(kGradientThreads, kGradientBlocks)
    softmax_gradient_kernel(GeneratorLoss loss, Float4View<kAligned> logits, const RowStatistics* rows,
                            Matrix gradient) {
  struct Loaded {
    Float4 logits;
    int target;
    float log_sum;
  };
  const int col = (blockIdx.x * kGradientVectors + threadIdx.x % kGradientVectors) * 4;
  const Float4 bias = Float4View<kAligned>(loss.bias).load(0, col);
  const Float4 smoothed = static_cast<float>(loss.label_smoothing) * smoothing_weights_at<kAligned>(loss, col);
  const auto confidence = static_cast<float>(1 - loss.label_smoothing);
  const auto load = [&](int row) { return Loaded{logits.load(row, col), loss.targets.data[row], rows[row].log_sum}; };
  Float4 sum{};
  const auto use = [&](int row, const Loaded& loaded) {
    const Float4 result = each_lane([&](int i) {
      const float wanted = smoothed[i] + (col + i == loaded.target ? confidence : 0);
      const float probability = expf(loaded.logits[i] + bias[i] - loaded.log_sum);
      return loaded.target != kNoIndex && col + i < logits.cols ? probability - wanted : 0;
    });
    sum = sum + result;
    if (gradient.element_bytes == sizeof(float)) {
      logits.store(row, col, result);
    } else {
      store_bf16<true>(reinterpret_cast<std::uint16_t*>(gradient.data) + row * gradient.pitch + col, result);
    }
  };
  if (col < gradient.cols) {
    with_batched_loads<6>(threadIdx.x / kGradientVectors, logits.rows, kGradientThreads / kGradientVectors, load, use);
  }
  sum = column_reduce<kGradientThreads>(sum, kGradientVectors);
  const Float4View<kAligned> bias_gradient(loss.bias_gradient);
  if (threadIdx.x < kGradientVectors) bias_gradient.store(0, col, bias_gradient.kept(0, col, loss.write) + sum);
}

template <bool kAligned>
__global__ void __launch_bounds__(kMaxRowThreads)
    ensemble_kernel(Float4View<kAligned> logits, Float4View<kAligned> bias, Float4View<kAligned> total, Write write) {
  const float log_sum = log_sum_exp(logits, bias, [](int /*col*/, Float4 /*x*/) {});
  for_own_logits(logits, bias, [&](int col, Float4 x) {
    const Float4 before = total.kept(blockIdx.x, col, write);
    total.store(blockIdx.x, col, each_lane([&](int i) {
                  const float log_prob = x[i] - log_sum;
                  return write == Write::add ? gpu::log_add_exp(log_prob, before[i]) : log_prob;
                }));
  });
}

}  // namespace

void measure_rows(cudaStream_t stream, const GeneratorLoss& loss, Matrix logits, RowStatistics* rows) {
  with_alignment({logits, loss.bias, loss.smoothing_weights}, [&](auto aligned) {
    launch(measure_rows_kernel<aligned.value>, logits.rows, threads_for_row(logits.cols), stream, loss,
           Float4View<aligned.value>(logits), rows);
  });
}

void add_losses(cudaStream_t stream, const GeneratorLoss& loss, const RowStatistics* rows, LossTotals* totals) {
  launch(add_losses_kernel, 1, threads_for_row(loss.inputs.rows), stream, loss, rows, totals);
}

void softmax_gradient(cudaStream_t stream, const GeneratorLoss& loss, Matrix logits, const RowStatistics* rows,
                      Matrix gradient) {
  with_alignment({logits, loss.bias, loss.smoothing_weights, loss.bias_gradient}, [&](auto aligned) {
    launch(softmax_gradient_kernel<aligned.value>, divide_up(gradient.cols, 4 * kGradientVectors), kGradientThreads,
           stream, loss, Float4View<aligned.value>(logits), rows, gradient);
  });
}

void ensemble_log_softmax(cudaStream_t stream, Matrix logits, Matrix bias, Matrix total, Write write) {
  with_alignment({logits, bias, total}, [&](auto aligned) {
    using View = Float4View<aligned.value>;
    launch(ensemble_kernel<aligned.value>, logits.rows, threads_for_row(logits.cols), stream, View(logits), View(bias),
           View(total), write);
  });
}

}  // namespace nmt::kernels::cuda

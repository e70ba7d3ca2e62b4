#include "kernels/cuda/device/launchers.h"
#include "kernels/cuda/device/reductions.cuh"

// A block takes one query. Its scores live in their own row of global memory, so a source may have any length.
namespace nmt::kernels::cuda {
namespace {

constexpr int kAttentionThreads = 256;

struct Span {
  __device__ explicit Span(const Spans& spans)
      : first(spans.first.data[blockIdx.x]), length(spans.length.data[blockIdx.x]) {}

  int first;
  int length;
};

// scores[j] = memory[first + j] . vector, or scorer . tanh of their sum, with a warp for each j, and zero past the
// span.
__device__ __forceinline__ void score_span(const View& memory, Span span, const View& vectors, const View& scorer,
                                           const View& scores) {
  const int row = blockIdx.x;
  const int lane = threadIdx.x % kWarp;
  for (int j = threadIdx.x / kWarp; j < span.length; j += kAttentionThreads / kWarp) {
    float sum = 0;
    for (int col = lane * 4; col < memory.cols; col += kWarp * 4) {
      const Quad stored = memory.load(span.first + j, col);
      const Quad vector = vectors.load(row, col);
      sum += scorer.data != nullptr ? dot(scorer.load(0, col), tanh_of(stored + vector)) : dot(stored, vector);
    }
    sum = warp_reduce(sum, Sum());
    if (lane == 0) scores.at(row, j) = sum;
  }
  for (int j = span.length + threadIdx.x; j < scores.cols; j += kAttentionThreads) scores.at(row, j) = 0;
  __syncthreads();  // the scores are complete
}

// output = the sum over j of weights[j] * memory[first + j].
__device__ __forceinline__ void mix_span(const View& memory, Span span, const View& weights, const View& output,
                                         Write write) {
  __syncthreads();  // the weights are complete
  const int row = blockIdx.x;
  for (int col = threadIdx.x * 4; col < memory.cols; col += kAttentionThreads * 4) {
    Quad sum{};
    for (int j = 0; j < span.length; ++j) sum = sum + weights.at(row, j) * memory.load(span.first + j, col);
    output.store(row, col, sum, write);
  }
}

__global__ void __launch_bounds__(kAttentionThreads) attention_forward_kernel(AttentionForward attention) {
  const Span span(attention.memory.spans);
  const View weights(attention.weights);
  score_span(View(attention.memory.keys), span, View(attention.queries), View(attention.memory.scorer), weights);
  if (threadIdx.x < kWarp) {
    float* scores = &weights.at(blockIdx.x, 0);
    float largest = -INFINITY;
    for (int j = threadIdx.x; j < span.length; j += kWarp) largest = fmaxf(largest, scores[j]);
    largest = warp_reduce(largest, Max());
    float total = 0;
    for (int j = threadIdx.x; j < span.length; j += kWarp) total += expf(scores[j] - largest);
    total = warp_reduce(total, Sum());
    for (int j = threadIdx.x; j < span.length; j += kWarp) scores[j] = expf(scores[j] - largest) / total;
  }
  mix_span(View(attention.memory.values), span, weights, View(attention.output), Write::overwrite);
}

__device__ __forceinline__ Quad tanh_slope(Quad scorer, Quad squashed) {
  return each_lane([&](int k) { return scorer[k] * (1 - squashed[k] * squashed[k]); });
}

// From the scores' gradient through scorer . tanh(key + query).
__device__ __forceinline__ void backward_through_scorer(const AttentionBackward& attention, Span span) {
  __syncthreads();  // the scores' gradient is complete
  const int row = blockIdx.x;
  const View keys(attention.memory.keys);
  for (int col = threadIdx.x * 4; col < keys.cols; col += kAttentionThreads * 4) {
    const Quad query = View(attention.queries).load(row, col);
    const Quad scorer = View(attention.memory.scorer).load(0, col);
    Quad of_query{};
    Quad of_scorer{};
    for (int j = 0; j < span.length; ++j) {
      const float weight = View(attention.score_gradient).at(row, j);
      const Quad squashed = tanh_of(keys.load(span.first + j, col) + query);
      of_query = of_query + weight * tanh_slope(scorer, squashed);
      of_scorer = of_scorer + weight * squashed;
    }
    View(attention.query_gradient).store(row, col, of_query, Write::add);
    View(attention.scorer_gradient).store(row, col, of_scorer);
  }
}

__global__ void __launch_bounds__(kAttentionThreads) attention_backward_kernel(AttentionBackward attention) {
  const Span span(attention.memory.spans);
  const View score_gradient(attention.score_gradient);
  score_span(View(attention.memory.values), span, View(attention.output_gradient), View(Matrix{}), score_gradient);
  if (threadIdx.x < kWarp) {
    const float* weights = &View(attention.weights).at(blockIdx.x, 0);
    float* gradient = &score_gradient.at(blockIdx.x, 0);
    const auto mean_above = [&](float base) {
      float sum = 0;
      for (int j = threadIdx.x; j < span.length; j += kWarp) sum += weights[j] * (gradient[j] - base);
      return warp_reduce(sum, Sum());
    };
    // The mean's rounding error can outweigh the differences when the source's rows are much alike.
    const float mean = mean_above(0);
    const float error = mean_above(mean);
    for (int j = threadIdx.x; j < span.length; j += kWarp) gradient[j] = weights[j] * (gradient[j] - mean - error);
  }
  if (attention.memory.scorer.data != nullptr) return backward_through_scorer(attention, span);
  mix_span(View(attention.memory.keys), span, score_gradient, View(attention.query_gradient), Write::add);
}

}  // namespace

void attention_forward(cudaStream_t stream, const AttentionForward& attention) {
  launch(attention_forward_kernel, attention.weights.rows, kAttentionThreads, stream, attention);
}

void attention_backward(cudaStream_t stream, const AttentionBackward& attention) {
  launch(attention_backward_kernel, attention.weights.rows, kAttentionThreads, stream, attention);
}

void attention_spread(cudaStream_t stream, const AttentionSpread& spread) {
  const View weights(spread.weights);
  const View vectors(spread.vectors);
  const View output(spread.output);
  const View scorer(spread.scorer);
  const RowGroups groups = spread.groups;
  const Spans spans = spread.spans;
  for_each_quad(stream, groups.count() * weights.cols, output.cols, [=] __device__(int index, int col) {
    const int group = index / weights.cols;
    const int j = index % weights.cols;
    if (j >= spans.length.data[group]) return;
    const Quad key = scorer.data != nullptr ? output.load(spans.first.data[group] + j, col) : Quad{};
    Quad sum{};
    for (int i = groups.offsets.data[group]; i < groups.offsets.data[group + 1]; ++i) {
      const int row = groups.members.data[i];
      const Quad vector = vectors.load(row, col);
      sum = sum + weights.at(row, j) *
                      (scorer.data != nullptr ? tanh_slope(scorer.load(0, col), tanh_of(key + vector)) : vector);
    }
    output.store(spans.first.data[group] + j, col, sum);
  });
}

}  // namespace nmt::kernels::cuda

#include <algorithm>

#include "kernels/cuda/device/launchers.h"
#include "kernels/cuda/device/reductions.cuh"

// A block takes one query, in three phases. Its warps divide the source positions to score them. One warp takes the
// softmax. Then the threads stand in kGroups rows above a strip of columns, and the rows divide the positions again for
// the weighted sum. A step waits for little but memory, so each phase makes its loads in batches.
namespace nmt::kernels::cuda {
namespace {

constexpr int kGroups = 4;
constexpr int kMaxThreads = kGroups * 128;
constexpr int kSharedScores = 1024;

int threads_for_columns(int cols) { return std::min(kMaxThreads, kGroups * round_up(divide_up(cols, 4), kWarp)); }

// This block's rows of the keys and values.
struct Span {
  __device__ explicit Span(const Spans& spans)
      : first(spans.first.data[blockIdx.x]), length(spans.length.data[blockIdx.x]) {}

  int first;
  int length;
};

// This thread's place in the third phase.
struct Place {
  int width = static_cast<int>(blockDim.x) / kGroups;  // The width counts float4s.
  int group = static_cast<int>(threadIdx.x) / width;
  int col = static_cast<int>(threadIdx.x) % width * 4;
};

// The scores live in shared memory. Those of a longer source use the row of `result` that they will end in.
__device__ __forceinline__ float* score_buffer(Span span, const ScalarView& result) {
  __shared__ float scores[kSharedScores];  // NOLINT(*-c-arrays)
  return span.length <= kSharedScores ? scores : result.data + blockIdx.x * result.pitch;
}

// scores[j] = memory[first + j] . vector, or scorer . tanh of their sum. A warp takes two positions at a time.
template <bool kAligned>
__device__ __forceinline__ void score_span(const Float4View<kAligned>& memory, Span span,
                                           const Float4View<kAligned>& vectors, const Float4View<kAligned>& scorer,
                                           float* scores) {
  struct Loaded {
    Float4 vector, one, other;
  };
  const int lane = threadIdx.x % kWarp;
  const int warps = blockDim.x / kWarp;
  for (int one = threadIdx.x / kWarp; one < span.length; one += 2 * warps) {
    const int other = one + warps < span.length ? one + warps : one;
    float one_sum = 0;
    float other_sum = 0;
    const auto load = [&](int col) {
      return Loaded{vectors.load(blockIdx.x, col), memory.load(span.first + one, col),
                    memory.load(span.first + other, col)};
    };
    if (scorer.present()) {
      with_batched_loads<2>(lane * 4, memory.cols, kWarp * 4, load, [&](int col, const Loaded& loaded) {
        const Float4 weight = scorer.load(0, col);
        one_sum += memory.dot(col, weight, tanh_of(loaded.one + loaded.vector));
        other_sum += memory.dot(col, weight, tanh_of(loaded.other + loaded.vector));
      });
    } else {
      with_batched_loads<4>(lane * 4, memory.cols, kWarp * 4, load, [&](int col, const Loaded& loaded) {
        one_sum += memory.dot(col, loaded.one, loaded.vector);
        other_sum += memory.dot(col, loaded.other, loaded.vector);
      });
    }
    one_sum = warp_reduce(one_sum, Sum());
    other_sum = warp_reduce(other_sum, Sum());
    if (lane != 0) continue;
    scores[one] = one_sum;
    scores[other] = other_sum;
  }
  __syncthreads();  // the scores are complete
}

// The first warp replaces each score by value(j), and writes the block's row of `result`: those values, then zeros.
template <class Value>
__device__ __forceinline__ void replace_scores(Span span, float* scores, const ScalarView& result, const Value& value) {
  for (int j = threadIdx.x; j < result.cols; j += kWarp) {
    if (j < span.length) scores[j] = value(j);
    result.set(blockIdx.x, j, j < span.length ? scores[j] : 0);
  }
}

// Calls add(weights[j], memory[first + j]) for this thread's positions.
template <bool kAligned, class Add>
__device__ __forceinline__ void for_own_positions(const Float4View<kAligned>& memory, Span span, const float* weights,
                                                  int col, const Add& add) {
  with_batched_loads<8>(
      Place().group, span.length, kGroups, [&](int j) { return memory.load(span.first + j, col); },
      [&](int j, Float4 value) { add(weights[j], value); });
}

// Calls finish(col, sum) once for each float4 of the block's row of start + weights . memory.
template <bool kAligned, class Finish>
__device__ __forceinline__ void weighted_sum_span(const Float4View<kAligned>& memory, Span span, const float* weights,
                                                  const Float4View<kAligned>& start, const Finish& finish) {
  const Place place;
  for (int strip = 0; strip < memory.cols; strip += place.width * 4) {
    const int col = strip + place.col;
    const Float4 before = place.group == 0 ? start.load(blockIdx.x, col) : Float4{};
    Float4 sum{};
    for_own_positions(memory, span, weights, col, [&](float weight, Float4 value) { sum = sum + weight * value; });
    sum = column_reduce<kMaxThreads>(sum, place.width);
    if (place.group == 0) finish(col, before + sum);
  }
}

template <bool kAligned>
__global__ void __launch_bounds__(kMaxThreads, 1) attention_forward_kernel(AttentionForward attention, Mask mask) {
  using View = Float4View<kAligned>;
  const Span span(attention.memory.spans);
  const std::int32_t key = mask.key(blockIdx.x);
  const ScalarView weights(attention.weights);
  float* scores = score_buffer(span, weights);
  score_span(View(attention.memory.keys), span, View(attention.queries), View(attention.memory.scorer), scores);

  if (threadIdx.x < kWarp) {
    float largest = -INFINITY;
    for (int j = threadIdx.x; j < span.length; j += kWarp) largest = fmaxf(largest, scores[j]);
    largest = warp_reduce(largest, Max());
    float total = 0;
    for (int j = threadIdx.x; j < span.length; j += kWarp) total += expf(scores[j] - largest);
    total = warp_reduce(total, Sum());
    replace_scores(span, scores, weights, [&](int j) { return expf(scores[j] - largest) / total; });
  }
  __syncthreads();  // The weights are complete.

  const View activation(attention.activation);
  weighted_sum_span(View(attention.memory.values), span, scores, activation, [&](int col, Float4 sum) {
    const Float4 activated = tanh_of(sum);
    activation.store(blockIdx.x, col, activated);
    View(attention.output.values).store(blockIdx.x, col, mask.apply(key, col, activated));
  });
}

// Takes the scores' gradient back through scorer . tanh(key + query).
template <bool kAligned>
__device__ __forceinline__ void backward_through_scorer(const AttentionBackward& attention, Span span,
                                                        const float* score_gradient) {
  using View = Float4View<kAligned>;
  const Place place;
  const View keys(attention.memory.keys);
  const View query_gradient(attention.query_gradient);
  for (int strip = 0; strip < keys.cols; strip += place.width * 4) {
    const int col = strip + place.col;
    const Float4 query = View(attention.queries).load(blockIdx.x, col);
    const Float4 scorer = View(attention.memory.scorer).load(0, col);
    Float4 of_query{};
    Float4 of_scorer{};
    for_own_positions(keys, span, score_gradient, col, [&](float weight, Float4 key) {
      const Float4 activated = tanh_of(key + query);
      of_query = of_query + weight * tanh_gradient(scorer, activated);
      of_scorer = of_scorer + weight * activated;
    });
    of_query = column_reduce<kMaxThreads>(of_query, place.width);
    of_scorer = column_reduce<kMaxThreads>(of_scorer, place.width);
    if (place.group != 0) continue;
    query_gradient.store(blockIdx.x, col, query_gradient.load(blockIdx.x, col) + of_query);
    View(attention.scorer_gradient).store(blockIdx.x, col, of_scorer);
  }
}

template <bool kAligned>
__global__ void __launch_bounds__(kMaxThreads, 1) attention_backward_kernel(AttentionBackward attention, Mask mask) {
  using View = Float4View<kAligned>;
  const int row = blockIdx.x;
  const Span span(attention.memory.spans);
  const std::int32_t key = mask.key(row);
  const View sum_gradient(attention.sum_gradient);
  for (int col = threadIdx.x * 4; col < sum_gradient.cols; col += blockDim.x * 4) {
    const Float4 activation = View(attention.activation).load(row, col);
    const Float4 gradient = View(attention.output_gradient.values).load(row, col);
    sum_gradient.store(row, col, tanh_gradient(mask.apply(key, col, gradient), activation));
  }
  __syncthreads();  // The sum's gradient is complete.

  const ScalarView score_gradient(attention.score_gradient);
  float* gradient = score_buffer(span, score_gradient);
  score_span(View(attention.memory.values), span, sum_gradient, View(Matrix{}), gradient);
  if (threadIdx.x < kWarp) {
    const ScalarView weights(attention.weights);
    const auto mean_above = [&](float base) {
      float sum = 0;
      for (int j = threadIdx.x; j < span.length; j += kWarp) sum += weights.at(row, j) * (gradient[j] - base);
      return warp_reduce(sum, Sum());
    };
    // The mean's rounding error can outweigh the differences when the source's rows are much alike.
    const float mean = mean_above(0);
    const float error = mean_above(mean);
    replace_scores(span, gradient, score_gradient,
                   [&](int j) { return weights.at(row, j) * (gradient[j] - mean - error); });
  }
  __syncthreads();  // The scores' gradient is complete.

  if (attention.memory.scorer.data != nullptr) return backward_through_scorer<kAligned>(attention, span, gradient);
  const View query_gradient(attention.query_gradient);
  weighted_sum_span(View(attention.memory.keys), span, gradient, query_gradient,
                    [&](int col, Float4 sum) { query_gradient.store(row, col, sum); });
}

struct WeightedFloat4 {
  float weight;
  Float4 value;
};

}  // namespace

void attention_forward(cudaStream_t stream, const AttentionForward& attention) {
  const AttentionMemory& memory = attention.memory;
  const bool aligned = are_aligned(
      {memory.keys, memory.values, memory.scorer, attention.queries, attention.activation, attention.output.values});
  launch(aligned ? attention_forward_kernel<true> : attention_forward_kernel<false>, attention.weights.rows,
         threads_for_columns(memory.keys.cols), stream, attention, Mask(attention.output.mask));
}

void attention_backward(cudaStream_t stream, const AttentionBackward& attention) {
  const AttentionMemory& memory = attention.memory;
  const bool aligned =
      are_aligned({memory.keys, memory.values, memory.scorer, attention.activation, attention.output_gradient.values,
                   attention.sum_gradient, attention.query_gradient, attention.queries, attention.scorer_gradient});
  launch(aligned ? attention_backward_kernel<true> : attention_backward_kernel<false>, attention.weights.rows,
         threads_for_columns(memory.keys.cols), stream, attention, Mask(attention.output_gradient.mask));
}

// A thread takes one float4 of one source position.
void attention_backward_memory(cudaStream_t stream, const AttentionMemoryBackward& pass) {
  const ScalarView weights(pass.weights);
  const RowGroups groups = pass.groups;
  const Spans spans = pass.spans;
  const auto body = [=] __device__(int index, int col, auto vectors, auto output, auto scorer) {
    const int group = index / weights.cols;
    const int j = index % weights.cols;
    if (j >= spans.length.data[group]) return;
    const int position = spans.first.data[group] + j;
    const Float4 key = scorer.present() ? output.load(position, col) : Float4{};
    const Float4 slope = scorer.present() ? scorer.load(0, col) : Float4{};
    Float4 sum{};
    const auto load = [&](int i) {
      const int row = groups.members.data[i];
      return WeightedFloat4{weights.at(row, j), vectors.load(row, col)};
    };
    with_batched_loads<4>(
        groups.offsets.data[group], groups.offsets.data[group + 1], 1, load, [&](int /*i*/, WeightedFloat4 term) {
          sum = sum + term.weight * (scorer.present() ? tanh_gradient(slope, tanh_of(key + term.value)) : term.value);
        });
    output.store(position, col, sum);
  };
  for_each_float4(stream, groups.count() * weights.cols, pass.output.cols, body, pass.vectors, pass.output,
                  pass.scorer);
}

}  // namespace nmt::kernels::cuda

#include <algorithm>
#include <array>

#include "kernels/cuda/device/launchers.h"
#include "kernels/cuda/device/reductions.cuh"

// Three launches update all parameters: sum the squares, decide, apply. blockIdx.y picks an entry of the table, and the
// entry says which form of the code its block takes.
namespace nmt::kernels::cuda {
namespace {

constexpr int kUpdateThreads = 256;

// Calls use(row, col, load(row, col)) for this thread's float4s of a matrix.
template <int kBatch, class Load, class Use>
__device__ __forceinline__ void for_own_float4s(const ScalarView& matrix, const Load& load, const Use& use) {
  const int per_row = (matrix.cols + 3) / 4;
  with_batched_loads<kBatch>(
      blockIdx.x * kUpdateThreads + threadIdx.x, matrix.rows * per_row, gridDim.x * kUpdateThreads,
      [&](int i) { return load(i / per_row, i % per_row * 4); },
      [&](int i, const auto& loaded) { use(i / per_row, i % per_row * 4, loaded); });
}

// The new value goes to the weight and to the copy that its GEMMs read.
template <bool kAligned>
class UpdatedWeight : public Float4View<kAligned> {
 public:
  __device__ explicit UpdatedWeight(const UpdateEntry& entry)
      : Float4View<kAligned>(entry.parameter.value),
        copy_(reinterpret_cast<std::uint16_t*>(entry.copy.data)),
        copy_pitch_(entry.copy.pitch) {}

  __device__ __forceinline__ void replace(int row, int col, Float4 value) const {
    this->store(row, col, value);
    if (copy_ != nullptr) store_bf16<true>(copy_ + row * copy_pitch_ + col, value, this->cols - col);
  }

 private:
  std::uint16_t* copy_;
  std::ptrdiff_t copy_pitch_;
};

template <bool kAligned>
__device__ __forceinline__ float own_sum_of_squares(const Matrix& matrix) {
  const Float4View<kAligned> gradient(matrix);
  float sum = 0;
  for_own_float4s<4>(
      gradient, [&](int row, int col) { return gradient.load(row, col); },
      [&](int /*row*/, int col, Float4 value) { sum += gradient.dot(col, value, value); });
  return sum;
}

__global__ void __launch_bounds__(kUpdateThreads) sum_squares_kernel(DeviceUpdateState* state) {
  const UpdateEntry& entry = state->entries[blockIdx.y];
  const float sum = entry.aligned ? own_sum_of_squares<true>(entry.parameter.gradient)
                                  : own_sum_of_squares<false>(entry.parameter.gradient);
  const double total = block_reduce(static_cast<double>(sum), Sum());
  if (threadIdx.x == 0) state->squares[blockIdx.y * gridDim.x + blockIdx.x] = total;
}

__global__ void __launch_bounds__(kUpdateThreads) plan_kernel(DeviceUpdateState* state, int squares, UpdateRule rule) {
  double total = 0;
  with_batched_loads<16>(
      threadIdx.x, squares, kUpdateThreads, [&](int i) { return state->squares[i]; },
      [&](int /*i*/, double square) { total += square; });
  total = block_reduce(total, Sum());
  if (threadIdx.x == 0) state->step = plan_update(rule.knows_norm ? rule.squared_norm : total, rule, state->counters);
}

template <bool kAligned>
__device__ __forceinline__ void apply_sgd(const UpdateEntry& entry, const UpdateStep& step) {
  struct Loaded {
    Float4 gradient, value;
    int value_row;
  };
  const UpdatedWeight<kAligned> value(entry);
  const Float4View<kAligned> gradient(entry.parameter.gradient);
  const std::int32_t* value_rows = entry.parameter.value_rows.data;
  const auto rate = static_cast<float>(step.step_size * step.gradient_scale);
  const auto load = [&](int row, int col) {
    const int value_row = value_rows != nullptr ? value_rows[row] : row;
    return Loaded{gradient.load(row, col), value.load(value_row, col), value_row};
  };
  for_own_float4s<2>(gradient, load, [&](int /*row*/, int col, const Loaded& loaded) {
    value.replace(loaded.value_row, col, loaded.value + -rate * loaded.gradient);
  });
}

// Holds a float4 of a parameter with its moments. See ParameterUpdate.
struct Adaptive {
  Float4 value, gradient, mean, variance;
  bool is_updated;
};

template <UpdateMethod kMethod>
__device__ __forceinline__ Float4 adaptive_change(Adaptive& x, gpu::MomentRule rule) {
  return each_lane([&](int i) {
    if (kMethod == UpdateMethod::adam)
      return gpu::adam_change(rule, x.gradient[i], &x.mean.lanes[i], &x.variance.lanes[i]);
    if (kMethod == UpdateMethod::adagrad) return gpu::adagrad_change(rule, x.gradient[i], &x.variance.lanes[i]);
    return gpu::adadelta_change(rule, x.gradient[i], &x.mean.lanes[i], &x.variance.lanes[i]);
  });
}

template <UpdateMethod kMethod, bool kAligned>
__device__ __forceinline__ void apply_adaptive(const UpdateEntry& entry, const UpdateStep& step) {
  constexpr bool kHasMean = kMethod != UpdateMethod::adagrad;
  const UpdatedWeight<kAligned> value(entry);
  const Float4View<kAligned> gradient(entry.parameter.gradient);
  const Float4View<kAligned> means(entry.parameter.mean);
  const Float4View<kAligned> variances(entry.parameter.variance);
  const std::int32_t* gradient_rows = entry.parameter.gradient_rows.data;
  const bool lazy = entry.parameter.lazy;
  const auto scale = static_cast<float>(step.gradient_scale);
  const auto step_size = static_cast<float>(step.step_size);
  const auto shrinkage = static_cast<float>(step.shrinkage(entry.parameter));
  const gpu::MomentRule rule = gpu::moment_rule(kMethod, step.beta1, step.beta2, step.variance_correction);
  const auto load = [&](int row, int col) {
    const int from = gradient_rows != nullptr ? gradient_rows[row] : row;
    if (from == kNoIndex && lazy) return Adaptive{};
    return Adaptive{value.load(row, col), from == kNoIndex ? Float4{} : scale * gradient.load(from, col),
                    kHasMean ? means.load(row, col) : Float4{}, variances.load(row, col), true};
  };
  // The value, the gradient and two moments are four loads already, so they need no further batching.
  for_own_float4s<1>(value, load, [&](int row, int col, Adaptive x) {
    if (!x.is_updated) return;
    const Float4 change = adaptive_change<kMethod>(x, rule);
    if (kHasMean) means.store(row, col, x.mean);
    variances.store(row, col, x.variance);
    value.replace(row, col, shrinkage * x.value + -step_size * change);
  });
}

template <UpdateMethod kMethod>
__global__ void __launch_bounds__(kUpdateThreads) apply_kernel(const DeviceUpdateState* state) {
  const UpdateEntry& entry = state->entries[blockIdx.y];
  const UpdateStep& step = state->step;
  if (step.skip) return;
  if constexpr (kMethod == UpdateMethod::sgd) {
    entry.aligned ? apply_sgd<true>(entry, step) : apply_sgd<false>(entry, step);
  } else {
    entry.aligned ? apply_adaptive<kMethod, true>(entry, step) : apply_adaptive<kMethod, false>(entry, step);
  }
}

dim3 grid_for(const std::vector<UpdateEntry>& entries) {
  int most_vectors = 0;
  for (const UpdateEntry& entry : entries) {
    const Matrix& value = entry.parameter.value;
    most_vectors = std::max(most_vectors, Positions::of_float4s(value.rows, value.cols).count());
  }
  const dim3 grid(std::clamp(most_vectors / (4 * kUpdateThreads), 1, DeviceUpdateState::kMaxBlocks), entries.size());
  return grid;
}

}  // namespace

UpdateEntry update_entry(const ParameterUpdate& parameter, Matrix copy) {
  return {parameter, copy, are_aligned({parameter.value, parameter.gradient, parameter.mean, parameter.variance})};
}

int sum_squares(cudaStream_t stream, const std::vector<UpdateEntry>& entries, DeviceUpdateState* state) {
  const dim3 grid = grid_for(entries);
  launch(sum_squares_kernel, grid, kUpdateThreads, stream, state);
  return static_cast<int>(grid.x * grid.y);
}

void update(cudaStream_t stream, const std::vector<UpdateEntry>& entries, const UpdateRule& rule,
            DeviceUpdateState* state) {
  const int squares = rule.knows_norm ? 0 : sum_squares(stream, entries, state);
  launch(plan_kernel, 1, kUpdateThreads, stream, state, squares, rule);
  const std::array<void (*)(const DeviceUpdateState*), 4> methods{
      apply_kernel<UpdateMethod::sgd>, apply_kernel<UpdateMethod::adam>, apply_kernel<UpdateMethod::adagrad>,
      apply_kernel<UpdateMethod::adadelta>};
  launch(methods.at(static_cast<std::size_t>(rule.method)), grid_for(entries), kUpdateThreads, stream, state);
}

}  // namespace nmt::kernels::cuda

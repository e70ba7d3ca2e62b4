#include <algorithm>

#include "kernels/cuda/device/launchers.h"
#include "kernels/cuda/device/reductions.cuh"

// Three launches update all parameters: sum the squares, decide, apply. blockIdx.y picks the parameter.
namespace nmt::kernels::cuda {
namespace {

constexpr int kUpdateThreads = 256;

// Calls body(row, col) for this thread's share of a matrix's quads.
template <class Body>
__device__ __forceinline__ void for_own_quads(const View& matrix, const Body& body) {
  const int quads_per_row = (matrix.cols + 3) / 4;
  const int first = blockIdx.x * kUpdateThreads + threadIdx.x;
  const int stride = gridDim.x * kUpdateThreads;
  const int row_stride = stride / quads_per_row;
  const int quad_stride = stride % quads_per_row;
  for (int row = first / quads_per_row, quad = first % quads_per_row; row < matrix.rows;) {
    body(row, quad * 4);
    quad += quad_stride;
    row += row_stride + (quad >= quads_per_row ? 1 : 0);
    if (quad >= quads_per_row) quad -= quads_per_row;
  }
}

__global__ void __launch_bounds__(kUpdateThreads) sum_squares_kernel(TrainingState* state) {
  const View gradient(state->parameters[blockIdx.y].gradient);
  float sum = 0;
  for_own_quads(gradient, [&](int row, int col) {
    const Quad quad = gradient.load(row, col);
    sum += dot(quad, quad);
  });
  const double total = block_reduce(static_cast<double>(sum), Sum());
  if (threadIdx.x == 0) state->squares[blockIdx.y * gridDim.x + blockIdx.x] = total;
}

__global__ void __launch_bounds__(kUpdateThreads) plan_kernel(TrainingState* state, int squares, UpdateRule rule) {
  double total = 0;
  for (int i = threadIdx.x; i < squares; i += kUpdateThreads) total += state->squares[i];
  total = block_reduce(total, Sum());
  if (threadIdx.x == 0) state->step = plan_update(total, rule, state->counters);
}

__global__ void __launch_bounds__(kUpdateThreads) sgd_kernel(const TrainingState* state) {
  if (state->step.skip) return;
  const ParameterUpdate& parameter = state->parameters[blockIdx.y];
  const View value(parameter.value);
  const View gradient(parameter.gradient);
  const std::int32_t* value_rows = parameter.value_rows.data;
  const auto rate = static_cast<float>(state->step.step_size * state->step.gradient_scale);
  for_own_quads(gradient, [&](int row, int col) {
    value.store(value_rows != nullptr ? value_rows[row] : row, col, -rate * gradient.load(row, col), Write::add);
  });
}

__global__ void __launch_bounds__(kUpdateThreads) adam_kernel(const TrainingState* state) {
  if (state->step.skip) return;
  const ParameterUpdate& parameter = state->parameters[blockIdx.y];
  const View value(parameter.value);
  const View gradient(parameter.gradient);
  const View means(parameter.mean);
  const View variances(parameter.variance);
  const std::int32_t* gradient_rows = parameter.gradient_rows.data;
  const auto scale = static_cast<float>(state->step.gradient_scale);
  const auto step_size = static_cast<float>(state->step.step_size);
  const auto correction = static_cast<float>(state->step.variance_correction);
  for_own_quads(value, [&](int row, int col) {
    const int from = gradient_rows != nullptr ? gradient_rows[row] : row;
    const Quad g = from == kNoIndex ? Quad{} : scale * gradient.load(from, col);
    const Quad mean = static_cast<float>(kAdamBeta1) * means.load(row, col) + static_cast<float>(1 - kAdamBeta1) * g;
    const Quad variance = static_cast<float>(kAdamBeta2) * variances.load(row, col) +
                          static_cast<float>(1 - kAdamBeta2) * each_lane([&](int i) { return g[i] * g[i]; });
    const Quad change = each_lane(
        [&](int i) { return mean[i] / (sqrtf(variance[i]) * correction + static_cast<float>(kAdamEpsilon)); });
    means.store(row, col, mean);
    variances.store(row, col, variance);
    value.store(row, col, -step_size * change, Write::add);
  });
}

}  // namespace

void update(cudaStream_t stream, const std::vector<ParameterUpdate>& parameters, const UpdateRule& rule,
            TrainingState* state) {
  std::size_t largest = 0;
  for (const ParameterUpdate& parameter : parameters) largest = std::max(largest, parameter.value.size());
  constexpr std::size_t kElementsPerBlock = std::size_t{16} * kUpdateThreads;
  const dim3 grid(std::clamp<std::size_t>(largest / kElementsPerBlock, 1, TrainingState::kMaxBlocks),
                  parameters.size());
  launch(sum_squares_kernel, grid, kUpdateThreads, stream, state);
  launch(plan_kernel, 1, kUpdateThreads, stream, state, static_cast<int>(grid.x * grid.y), rule);
  launch(rule.method == UpdateMethod::adam ? adam_kernel : sgd_kernel, grid, kUpdateThreads, stream, state);
}

}  // namespace nmt::kernels::cuda

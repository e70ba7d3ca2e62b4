#include <algorithm>
#include <array>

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

template <UpdateMethod kMethod>
__global__ void __launch_bounds__(kUpdateThreads) adaptive_kernel(const TrainingState* state) {
  if (state->step.skip) return;
  const ParameterUpdate& parameter = state->parameters[blockIdx.y];
  const View value(parameter.value);
  const View gradient(parameter.gradient);
  const View means(parameter.mean);
  const View variances(parameter.variance);
  const std::int32_t* gradient_rows = parameter.gradient_rows.data;
  const bool lazy = parameter.lazy;
  const auto scale = static_cast<float>(state->step.gradient_scale);
  const auto step_size = static_cast<float>(state->step.step_size);
  const auto correction = static_cast<float>(state->step.variance_correction);
  for_own_quads(value, [&](int row, int col) {
    const int from = gradient_rows != nullptr ? gradient_rows[row] : row;
    if (from == kNoIndex && lazy) return;
    const Quad g = from == kNoIndex ? Quad{} : scale * gradient.load(from, col);
    const auto squared = [](Quad x) { return each_lane([&](int i) { return x[i] * x[i]; }); };
    const auto decay = [&](const View& average, double keep, Quad term) {
      const Quad result = static_cast<float>(keep) * average.load(row, col) + static_cast<float>(1 - keep) * term;
      average.store(row, col, result);
      return result;
    };
    Quad change{};
    if (kMethod == UpdateMethod::adam) {
      const Quad mean = decay(means, kAdamBeta1, g);
      const Quad variance = decay(variances, kAdamBeta2, squared(g));
      change = each_lane(
          [&](int i) { return mean[i] / (sqrtf(variance[i]) * correction + static_cast<float>(kAdamEpsilon)); });
    } else if (kMethod == UpdateMethod::adagrad) {
      const Quad sum = variances.load(row, col) + squared(g);
      variances.store(row, col, sum);
      change = each_lane([&](int i) { return g[i] / (sqrtf(sum[i]) + static_cast<float>(kAdagradEpsilon)); });
    } else {
      constexpr auto kEpsilon = static_cast<float>(kAdadeltaEpsilon);
      const Quad changes = means.load(row, col);
      const Quad variance = decay(variances, kAdadeltaRho, squared(g));
      change = each_lane([&](int i) { return g[i] * sqrtf((changes[i] + kEpsilon) / (variance[i] + kEpsilon)); });
      decay(means, kAdadeltaRho, squared(change));
    }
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
  const std::array<void (*)(const TrainingState*), 4> methods{sgd_kernel, adaptive_kernel<UpdateMethod::adam>,
                                                              adaptive_kernel<UpdateMethod::adagrad>,
                                                              adaptive_kernel<UpdateMethod::adadelta>};
  launch(methods.at(static_cast<std::size_t>(rule.method)), grid, kUpdateThreads, stream, state);
}

}  // namespace nmt::kernels::cuda

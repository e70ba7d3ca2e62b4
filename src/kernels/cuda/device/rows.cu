#include "kernels/cuda/device/launchers.h"
#include "kernels/cuda/device/reductions.cuh"
#include "kernels/random.h"

namespace nmt::kernels::cuda {
namespace {

__global__ void empty_kernel() {}

}  // namespace

cudaError_t try_empty_kernel(cudaStream_t stream) {
  cudaLaunchConfig_t config{};
  config.gridDim = config.blockDim = dim3(1);
  config.stream = stream;
  return cudaLaunchKernelEx(&config, empty_kernel);
}

void fill_zero(cudaStream_t stream, Matrix matrix) {
  const View out(matrix);
  for_each_quad(stream, out.rows, out.cols, [=] __device__(int row, int col) { out.store(row, col, {}); });
}

void copy(cudaStream_t stream, Matrix source, Matrix output, Write write) {
  const View in(source);
  const View out(output);
  for_each_quad(stream, out.rows, out.cols,
                [=] __device__(int row, int col) { out.store(row, col, in.load(row, col), write); });
}

void blend(cudaStream_t stream, Matrix source, float share, Matrix output) {
  const View in(source);
  const View out(output);
  for_each_quad(stream, out.rows, out.cols, [=] __device__(int row, int col) {
    const Quad old = out.load(row, col);
    const Quad target = in.load(row, col);
    out.store(row, col, each_lane([&](int i) { return old[i] + share * (target[i] - old[i]); }));
  });
}

void gather_rows(cudaStream_t stream, Matrix source, Indices rows, Matrix output, Write write) {
  const View in(source);
  const View out(output);
  for_each_quad(stream, rows.size, out.cols, [=] __device__(int row, int col) {
    const int from = rows.data[row];
    out.store(row, col, from == kNoIndex ? Quad{} : in.load(from, col), write);
  });
}

void add_row_groups(cudaStream_t stream, Matrix source, RowGroups groups, Matrix output) {
  const View in(source);
  const View out(output);
  for_each_quad(stream, groups.count(), out.cols, [=] __device__(int group, int col) {
    Quad sum = out.load(groups.output_row(group), col);
    for (int i = groups.offsets.data[group]; i < groups.offsets.data[group + 1]; ++i)
      sum = sum + in.load(groups.members.data[i], col);
    out.store(groups.output_row(group), col, sum);
  });
}

void sum_rows(cudaStream_t stream, Matrix source, Matrix output, Write write) {
  const View in(source);
  sum_columns(stream, in.rows, in.cols, output, write, [=] __device__(int row, int col) { return in.load(row, col); });
}

void dropout(cudaStream_t stream, Matrix input, const Dropout& mask, Matrix output, Write write) {
  const View in(input);
  const View out(output);
  const std::int32_t* keys = mask.keys.data;
  const int site = mask.site;
  const std::int32_t threshold = dropout_threshold(mask.rate);
  const auto scale = static_cast<float>(1 / (1 - mask.rate));
  for_each_quad(stream, in.rows, in.cols, [=] __device__(int row, int col) {
    const std::uint32_t draws = dropout_stream(keys[row], site);
    const Quad value = in.load(row, col);
    out.store(row, col,
              each_lane([&](int i) { return dropout_draw(draws, col + i) < threshold ? 0.0F : value[i] * scale; }),
              write);
  });
}

void tanh_forward(cudaStream_t stream, Matrix values) {
  const View view(values);
  for_each_quad(stream, view.rows, view.cols, [=] __device__(int row, int col) {
    const Quad x = view.load(row, col);
    view.store(row, col, each_lane([&](int i) { return tanhf(x[i]); }));
  });
}

void tanh_backward(cudaStream_t stream, Matrix output, Matrix gradient) {
  const View outputs(output);
  const View gradients(gradient);
  for_each_quad(stream, outputs.rows, outputs.cols, [=] __device__(int row, int col) {
    const Quad y = outputs.load(row, col);
    const Quad dy = gradients.load(row, col);
    gradients.store(row, col, each_lane([&](int i) { return dy[i] * (1 - y[i] * y[i]); }));
  });
}

}  // namespace nmt::kernels::cuda

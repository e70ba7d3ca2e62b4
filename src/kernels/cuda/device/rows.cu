#include <algorithm>

#include "kernels/cuda/device/launchers.h"
#include "kernels/cuda/device/reductions.cuh"

namespace nmt::kernels::cuda {
namespace {

__global__ void empty_kernel() {}

// The moves of one launch. blockIdx.y picks one.
struct MoveTable {
  static constexpr std::size_t kSize = 8;

  RowMove moves[kSize];        // NOLINT(*-c-arrays): the kernel indexes them
  Positions positions[kSize];  // NOLINT(*-c-arrays)
};

template <bool kAligned>
__global__ void __launch_bounds__(Positions::kThreads) move_rows_kernel(const __grid_constant__ MoveTable table) {
  const RowMove& move = table.moves[blockIdx.y];
  const Positions& positions = table.positions[blockIdx.y];
  const int index = Positions::mine();
  if (index >= positions.count()) return;
  const int row = positions.row(index);
  const int col = positions.col(index);
  const Float4View<kAligned> source(move.source);
  const Float4View<kAligned> output(move.output);
  const int from = !source.present() ? kNoIndex : move.rows.data != nullptr ? move.rows.data[row] : row;
  const Float4 value = from == kNoIndex ? Float4{} : source.load(from, col);
  // A plain move does no arithmetic, so it carries any bits, a download's indices among them.
  output.store(row, col, move.write == Write::add ? value + output.load(row, col) : value);
}

// A block takes a strip of 4 float4s, which is narrow so that a bias's gradient spreads over the whole device.
constexpr int kSumThreads = 256;
constexpr int kSumVectors = 4;

template <bool kAligned>
__global__ void __launch_bounds__(kSumThreads)
    sum_rows_kernel(Float4View<kAligned> source, Float4View<kAligned> output, Write write) {
  const int col = (blockIdx.x * kSumVectors + threadIdx.x % kSumVectors) * 4;
  Float4 sum{};
  with_batched_loads<8>(
      threadIdx.x / kSumVectors, source.rows, kSumThreads / kSumVectors, [&](int row) { return source.load(row, col); },
      [&](int /*row*/, Float4 value) { sum = sum + value; });
  sum = column_reduce<kSumThreads>(sum, kSumVectors);
  if (threadIdx.x < kSumVectors) output.store(0, col, output.kept(0, col, write) + sum);
}

constexpr int kScatterThreads = 256;
constexpr int kScatterBlocks = 8;  // Each piece of an upload gets this many blocks.

__global__ void __launch_bounds__(kScatterThreads)
    scatter_kernel(const std::int32_t* words, const UploadPiece* pieces) {
  const UploadPiece piece = pieces[blockIdx.y];
  with_batched_loads<4>(
      blockIdx.x * kScatterThreads + threadIdx.x, piece.words, kScatterBlocks * kScatterThreads,
      [&](int i) { return words[piece.first_word + i]; },
      [&](int i, std::int32_t word) { piece.destination[i] = word; });
}

}  // namespace

cudaError_t try_empty_kernel(cudaStream_t stream) {
  cudaLaunchConfig_t config{};
  config.gridDim = config.blockDim = dim3(1);
  config.stream = stream;
  return cudaLaunchKernelEx(&config, empty_kernel);
}

void scatter_upload(cudaStream_t stream, const std::int32_t* words, const UploadPiece* pieces, int count) {
  launch(scatter_kernel, dim3(kScatterBlocks, count), kScatterThreads, stream, words, pieces);
}

void move_rows(cudaStream_t stream, const std::vector<RowMove>& moves) {
  for (std::size_t first = 0; first < moves.size(); first += MoveTable::kSize) {
    const std::size_t count = std::min(MoveTable::kSize, moves.size() - first);
    MoveTable table;
    bool aligned = true;
    int blocks = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const RowMove& move = table.moves[i] = moves[first + i];
      table.positions[i] =
          Positions::of_float4s(move.rows.present() ? move.rows.size : move.output.rows, move.output.cols);
      aligned = aligned && are_aligned({move.source, move.output});
      blocks = std::max(blocks, table.positions[i].blocks());
    }
    launch(aligned ? move_rows_kernel<true> : move_rows_kernel<false>, dim3(blocks, count), Positions::kThreads, stream,
           table);
  }
}

void lerp(cudaStream_t stream, Matrix source, float weight, Matrix output) {
  const auto body = [=] __device__(int row, int col, auto in, auto out) {
    const Float4 old = out.load(row, col);
    out.store(row, col, old + weight * (in.load(row, col) + -1 * old));
  };
  for_each_float4(stream, output.rows, output.cols, body, source, output);
}

void scatter_add(cudaStream_t stream, Matrix source, RowGroups groups, Matrix output) {
  const auto body = [=] __device__(int group, int col, auto in, auto out) {
    const int row = groups.output_row(group);
    Float4 sum = out.load(row, col);
    with_batched_loads<8>(
        groups.offsets.data[group], groups.offsets.data[group + 1], 1,
        [&](int i) { return in.load(groups.members.data[i], col); },
        [&](int /*i*/, Float4 value) { sum = sum + value; });
    out.store(row, col, sum);
  };
  for_each_float4(stream, groups.count(), output.cols, body, source, output);
}

void sum_rows(cudaStream_t stream, Matrix source, Matrix output, Write write) {
  with_alignment({source, output}, [&](auto aligned) {
    using View = Float4View<aligned.value>;
    launch(sum_rows_kernel<aligned.value>, divide_up(source.cols, 4 * kSumVectors), kSumThreads, stream, View(source),
           View(output), write);
  });
}

void dropout(cudaStream_t stream, Matrix input, const Dropout& dropout, Matrix output, Write write) {
  const Mask mask(dropout);
  const auto body = [=] __device__(int row, int col, auto in, auto out) {
    out.store(row, col, out.kept(row, col, write) + mask.apply(mask.key(row), col, in.load(row, col)));
  };
  for_each_float4(stream, input.rows, input.cols, body, input, output);
}

void tanh_forward(cudaStream_t stream, Matrix values) {
  const auto body = [] __device__(int row, int col, auto view) { view.store(row, col, tanh_of(view.load(row, col))); };
  for_each_float4(stream, values.rows, values.cols, body, values);
}

void tanh_backward(cudaStream_t stream, Matrix output, Matrix gradient) {
  const auto body = [] __device__(int row, int col, auto y, auto dy) {
    dy.store(row, col, tanh_gradient(dy.load(row, col), y.load(row, col)));
  };
  for_each_float4(stream, output.rows, output.cols, body, output, gradient);
}

}  // namespace nmt::kernels::cuda

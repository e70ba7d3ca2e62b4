#include "kernels/cuda/device/launchers.h"
#include "kernels/cuda/device/quads.cuh"

namespace nmt::kernels::cuda {
namespace {

constexpr int kTile = 64;
constexpr int kTileThreads = 256;

// Stores eight values as one 16-byte word. `output` is dense.
__device__ __forceinline__ void store_eight(const Matrix& output, int row, int col, Quad low, Quad high) {
  reinterpret_cast<uint4*>(output.data)[(row * output.pitch + col) / 8] = uint4{
      pack_bf16(low[0], low[1]), pack_bf16(low[2], low[3]), pack_bf16(high[0], high[1]), pack_bf16(high[2], high[3])};
}

// Through shared memory, so that both the reads and the writes run along rows.
__global__ void __launch_bounds__(kTileThreads)
    convert_transposed_kernel(View source, Matrix output, int tiles_across) {
  __shared__ float tile[kTile][kTile + 1];  // NOLINT(*-c-arrays): the spare column spreads a column over the banks
  const int first_row = blockIdx.x % tiles_across * kTile;  // of the source
  const int first_col = blockIdx.x / tiles_across * kTile;
  for (int i = threadIdx.x; i < kTile * kTile / 4; i += kTileThreads) {
    const int r = i / (kTile / 4);
    const int c = i % (kTile / 4) * 4;
    const Quad quad = first_row + r < source.rows ? source.load(first_row + r, first_col + c) : Quad{};
    tile[r][c] = quad[0];
    tile[r][c + 1] = quad[1];
    tile[r][c + 2] = quad[2];
    tile[r][c + 3] = quad[3];
  }
  __syncthreads();
  for (int i = threadIdx.x; i < kTile * kTile / 8; i += kTileThreads) {
    const int c = i / (kTile / 8);
    const int r = i % (kTile / 8) * 8;
    if (first_col + c >= output.rows || first_row + r >= output.cols) continue;
    store_eight(output, first_col + c, first_row + r, each_lane([&](int k) { return tile[r + k][c]; }),
                each_lane([&](int k) { return tile[r + 4 + k][c]; }));
  }
}

}  // namespace

void convert_to_bf16(cudaStream_t stream, Matrix source, Orientation orientation, Matrix output) {
  const View in(source);
  if (orientation == Orientation::transposed) {
    const int tiles_across = divide_up(output.cols, kTile);
    launch(convert_transposed_kernel, tiles_across * divide_up(output.rows, kTile), kTileThreads, stream, in, output,
           tiles_across);
    return;
  }
  // A quad of the output's 32-bit words is eight values.
  for_each_quad(stream, output.rows, output.cols / 2, [=] __device__(int row, int word) {
    const bool inside = row < in.rows;
    store_eight(output, row, 2 * word, inside ? in.load(row, 2 * word) : Quad{},
                inside ? in.load(row, 2 * word + 4) : Quad{});
  });
}

}  // namespace nmt::kernels::cuda

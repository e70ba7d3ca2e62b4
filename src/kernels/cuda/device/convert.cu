#include "kernels/cuda/device/launch.cuh"
#include "kernels/cuda/device/launchers.h"

namespace nmt::kernels::cuda {

void convert_to_bf16(cudaStream_t stream, Matrix source, Matrix output) {
  auto* converted = output.row<std::uint16_t>(0);
  const std::ptrdiff_t pitch = output.pitch;
  const auto convert = [=] __device__(int row, int col, auto in) {
    store_bf16<true>(converted + row * pitch + col, row < in.rows ? in.inside(col, in.load(row, col)) : Float4{});
  };
  for_each_float4(stream, output.rows, output.cols, convert, source);
}

void fill_with_noise(cudaStream_t stream, Matrix matrix) {
  const ScalarView out(matrix);
  for_each_element(stream, out.rows, out.cols, [=] __device__(int row, int col) {
    out.set(row, col, static_cast<float>(dropout_draw(dropout_stream(row, 0), col)) / (1 << (kDropoutBits - 1)) - 1);
  });
}

}  // namespace nmt::kernels::cuda

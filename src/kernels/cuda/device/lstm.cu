#include "kernels/cuda/device/launch.cuh"
#include "kernels/cuda/device/launchers.h"

// A thread takes one unit, and makes all its loads first. A time step is too small to fill the device, so what counts
// is the length of one thread's work.
namespace nmt::kernels::cuda {
namespace {

struct LstmGateViews {
  explicit LstmGateViews(Matrix all) : i(part(all, 0)), f(part(all, 1)), g(part(all, 2)), o(part(all, 3)) {}
  static Matrix part(Matrix all, int gate) { return all.columns(gate * (all.cols / 4), all.cols / 4); }

  __device__ __forceinline__ Float4 at(int row, int col) const {
    return {{i.at(row, col), f.at(row, col), g.at(row, col), o.at(row, col)}};
  }

  __device__ __forceinline__ void set(int row, int col, gpu::LstmGates value) const {
    i.set(row, col, value.i);
    f.set(row, col, value.f);
    g.set(row, col, value.g);
    o.set(row, col, value.o);
  }

  ScalarView i, f, g, o;
};

}  // namespace

void lstm_forward(cudaStream_t stream, const LstmForward& cell) {
  const LstmGateViews gates(cell.gates);
  const LstmGateViews input_bias(cell.input_bias);
  const LstmGateViews recurrent_bias(cell.recurrent_bias);
  const ScalarView previous_cell(cell.previous_cell);
  const ScalarView new_cell(cell.cell);
  const ScalarView hidden(cell.hidden);
  const ScalarView output(cell.output.values);
  const Mask mask(cell.output.mask);
  for_each_element(stream, hidden.rows, hidden.cols, [=] __device__(int row, int col) {
    const std::int32_t key = mask.key(row);
    const float previous = previous_cell.at(row, col);
    const Float4 sums = gates.at(row, col) + (input_bias.at(0, col) + recurrent_bias.at(0, col));

    const gpu::LstmOutput unit = gpu::lstm_cell({sums[0], sums[1], sums[2], sums[3]}, previous);
    gates.set(row, col, unit.gates);
    new_cell.set(row, col, unit.cell);
    hidden.set(row, col, unit.hidden);
    if (output.present()) output.set(row, col, mask.apply(key, col, unit.hidden));
  });
}

void lstm_backward(cudaStream_t stream, const LstmBackward& cell) {
  const LstmGateViews gates(cell.gates);
  const ScalarView previous_cell(cell.previous_cell);
  const ScalarView new_cell(cell.cell);
  const ScalarView hidden_gradient(cell.hidden_gradient);
  const ScalarView cell_gradient(cell.cell_gradient);
  const ScalarView previous_cell_gradient(cell.previous_cell_gradient);
  const ScalarView output_gradient(cell.output_gradient.values);
  const Mask mask(cell.output_gradient.mask);
  for_each_element(stream, new_cell.rows, new_cell.cols, [=] __device__(int row, int col) {
    const std::int32_t key = mask.key(row);
    const float from_output = output_gradient.present() ? output_gradient.at(row, col) : 0;
    const Float4 saved = gates.at(row, col);
    const float previous = previous_cell.at(row, col);
    const float c = new_cell.at(row, col);
    const float from_hidden = hidden_gradient.at(row, col);
    const float from_cell = cell_gradient.at(row, col);
    const float previous_gradient = previous_cell_gradient.at(row, col);

    const float dh = from_hidden + mask.apply(key, col, from_output);
    const gpu::LstmGradient unit =
        gpu::lstm_cell_gradient({saved[0], saved[1], saved[2], saved[3]}, previous, c, dh, from_cell);
    gates.set(row, col, unit.sums);
    previous_cell_gradient.set(row, col, previous_gradient + unit.previous_cell);
    if (output_gradient.present()) hidden_gradient.set(row, col, dh);
  });
}

}  // namespace nmt::kernels::cuda

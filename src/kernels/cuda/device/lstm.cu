#include "kernels/cuda/device/launch.cuh"
#include "kernels/cuda/device/launchers.h"

// A thread takes one unit, and makes all its loads first. A time step is too small to fill the device, so what counts
// is the length of one thread's work.
namespace nmt::kernels::cuda {
namespace {

struct LstmGates {
  explicit LstmGates(Matrix all) : i(part(all, 0)), f(part(all, 1)), g(part(all, 2)), o(part(all, 3)) {}
  static Matrix part(Matrix all, int gate) { return all.columns(gate * (all.cols / 4), all.cols / 4); }

  __device__ __forceinline__ Float4 at(int row, int col) const {
    return {{i.at(row, col), f.at(row, col), g.at(row, col), o.at(row, col)}};
  }

  __device__ __forceinline__ void set(int row, int col, Float4 value) const {
    i.set(row, col, value[0]);
    f.set(row, col, value[1]);
    g.set(row, col, value[2]);
    o.set(row, col, value[3]);
  }

  ScalarView i, f, g, o;
};

}  // namespace

void lstm_forward(cudaStream_t stream, const LstmForward& cell) {
  const LstmGates gates(cell.gates);
  const LstmGates input_bias(cell.input_bias);
  const LstmGates recurrent_bias(cell.recurrent_bias);
  const ScalarView previous_cell(cell.previous_cell);
  const ScalarView new_cell(cell.cell);
  const ScalarView hidden(cell.hidden);
  const ScalarView output(cell.output.values);
  const Mask mask(cell.output.mask);
  for_each_element(stream, hidden.rows, hidden.cols, [=] __device__(int row, int col) {
    const std::int32_t key = mask.key(row);
    const float previous = previous_cell.at(row, col);
    const Float4 sums = gates.at(row, col) + (input_bias.at(0, col) + recurrent_bias.at(0, col));

    const float i = sigmoid_of(sums[0]);
    const float f = sigmoid_of(sums[1]);
    const float g = tanhf(sums[2]);
    const float o = sigmoid_of(sums[3]);
    const float c = f * previous + i * g;
    const float h = o * tanhf(c);
    gates.set(row, col, {{i, f, g, o}});
    new_cell.set(row, col, c);
    hidden.set(row, col, h);
    if (output.present()) output.set(row, col, mask.apply(key, col, h));
  });
}

void lstm_backward(cudaStream_t stream, const LstmBackward& cell) {
  const LstmGates gates(cell.gates);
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

    const float i = saved[0];
    const float f = saved[1];
    const float g = saved[2];
    const float o = saved[3];
    const float activated = tanhf(c);
    const float dh = from_hidden + mask.apply(key, col, from_output);
    const float dc = from_cell + dh * o * (1 - activated * activated);
    gates.set(
        row, col,
        {{dc * g * i * (1 - i), dc * previous * f * (1 - f), dc * i * (1 - g * g), dh * activated * o * (1 - o)}});
    previous_cell_gradient.set(row, col, previous_gradient + dc * f);
    if (output_gradient.present()) hidden_gradient.set(row, col, dh);
  });
}

}  // namespace nmt::kernels::cuda

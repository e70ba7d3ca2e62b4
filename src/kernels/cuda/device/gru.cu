#include "kernels/cuda/device/launch.cuh"
#include "kernels/cuda/device/launchers.h"

// A thread takes one unit, as in lstm.cu.
namespace nmt::kernels::cuda {
namespace {

struct GruGates {
  explicit GruGates(Matrix all) : r(part(all, 0)), u(part(all, 1)), n(part(all, 2)) {}
  static Matrix part(Matrix all, int gate) { return all.columns(gate * (all.cols / 3), all.cols / 3); }

  // The last lane is unused.
  __device__ __forceinline__ Float4 at(int row, int col) const {
    return {{r.at(row, col), u.at(row, col), n.at(row, col), 0}};
  }

  __device__ __forceinline__ void set(int row, int col, float reset, float update, float candidate) const {
    r.set(row, col, reset);
    u.set(row, col, update);
    n.set(row, col, candidate);
  }

  ScalarView r, u, n;
};

}  // namespace

void gru_forward(cudaStream_t stream, const GruForward& cell) {
  const GruGates gates(cell.gates);
  const GruGates recurrent_gates(cell.recurrent_gates);
  const GruGates input_bias(cell.input_bias);
  const GruGates recurrent_bias(cell.recurrent_bias);
  const ScalarView previous_hidden(cell.previous_hidden);
  const ScalarView hidden(cell.hidden);
  const ScalarView output(cell.output.values);
  const Mask mask(cell.output.mask);
  for_each_element(stream, hidden.rows, hidden.cols, [=] __device__(int row, int col) {
    const std::int32_t key = mask.key(row);
    const float previous = previous_hidden.at(row, col);
    const Float4 p = gates.at(row, col) + input_bias.at(0, col);
    const Float4 q = recurrent_gates.at(row, col) + recurrent_bias.at(0, col);

    const float r = sigmoid_of(p[0] + q[0]);
    const float u = sigmoid_of(p[1] + q[1]);
    const float n = tanhf(p[2] + r * q[2]);
    const float h = n + u * (previous - n);
    gates.set(row, col, r, u, n);
    recurrent_gates.n.set(row, col, q[2]);
    hidden.set(row, col, h);
    if (output.present()) output.set(row, col, mask.apply(key, col, h));
  });
}

void gru_backward(cudaStream_t stream, const GruBackward& cell) {
  const GruGates gates(cell.gates);
  const GruGates recurrent_gates(cell.recurrent_gates);
  const ScalarView previous_hidden(cell.previous_hidden);
  const ScalarView hidden_gradient(cell.hidden_gradient);
  const ScalarView previous_hidden_gradient(cell.previous_hidden_gradient);
  const ScalarView output_gradient(cell.output_gradient.values);
  const Mask mask(cell.output_gradient.mask);
  for_each_element(stream, previous_hidden.rows, previous_hidden.cols, [=] __device__(int row, int col) {
    const std::int32_t key = mask.key(row);
    const float from_output = output_gradient.present() ? output_gradient.at(row, col) : 0;
    const Float4 saved = gates.at(row, col);
    const float q_n = recurrent_gates.n.at(row, col);
    const float previous = previous_hidden.at(row, col);
    const float from_hidden = hidden_gradient.at(row, col);
    const float previous_gradient = previous_hidden_gradient.at(row, col);

    const float r = saved[0];
    const float u = saved[1];
    const float n = saved[2];
    const float dh = from_hidden + mask.apply(key, col, from_output);
    const float dn = dh * (1 - u) * (1 - n * n);
    const float dr = dn * q_n * r * (1 - r);
    const float du = dh * (previous - n) * u * (1 - u);
    gates.set(row, col, dr, du, dn);
    recurrent_gates.set(row, col, dr, du, dn * r);
    previous_hidden_gradient.set(row, col, previous_gradient + dh * u);
    if (output_gradient.present()) hidden_gradient.set(row, col, dh);
  });
}

}  // namespace nmt::kernels::cuda

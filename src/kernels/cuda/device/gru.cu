#include "kernels/cuda/device/launch.cuh"
#include "kernels/cuda/device/launchers.h"

// A thread takes one unit, as in lstm.cu.
namespace nmt::kernels::cuda {
namespace {

struct GruGateViews {
  explicit GruGateViews(Matrix all) : r(part(all, 0)), u(part(all, 1)), n(part(all, 2)) {}
  static Matrix part(Matrix all, int gate) { return all.columns(gate * (all.cols / 3), all.cols / 3); }

  // The last lane is unused.
  __device__ __forceinline__ Float4 at(int row, int col) const {
    return {{r.at(row, col), u.at(row, col), n.at(row, col), 0}};
  }

  __device__ __forceinline__ void set(int row, int col, gpu::GruGates value) const {
    r.set(row, col, value.r);
    u.set(row, col, value.u);
    n.set(row, col, value.n);
  }

  ScalarView r, u, n;
};

}  // namespace

void gru_forward(cudaStream_t stream, const GruForward& cell) {
  const GruGateViews gates(cell.gates);
  const GruGateViews recurrent_gates(cell.recurrent_gates);
  const GruGateViews input_bias(cell.input_bias);
  const GruGateViews recurrent_bias(cell.recurrent_bias);
  const ScalarView previous_hidden(cell.previous_hidden);
  const ScalarView hidden(cell.hidden);
  const ScalarView output(cell.output.values);
  const Mask mask(cell.output.mask);
  for_each_element(stream, hidden.rows, hidden.cols, [=] __device__(int row, int col) {
    const std::int32_t key = mask.key(row);
    const float previous = previous_hidden.at(row, col);
    const Float4 p = gates.at(row, col) + input_bias.at(0, col);
    const Float4 q = recurrent_gates.at(row, col) + recurrent_bias.at(0, col);

    const gpu::GruOutput unit = gpu::gru_cell({p[0], p[1], p[2]}, {q[0], q[1], q[2]}, previous);
    gates.set(row, col, unit.gates);
    recurrent_gates.n.set(row, col, q[2]);
    hidden.set(row, col, unit.hidden);
    if (output.present()) output.set(row, col, mask.apply(key, col, unit.hidden));
  });
}

void gru_backward(cudaStream_t stream, const GruBackward& cell) {
  const GruGateViews gates(cell.gates);
  const GruGateViews recurrent_gates(cell.recurrent_gates);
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

    const float dh = from_hidden + mask.apply(key, col, from_output);
    const gpu::GruGradient unit = gpu::gru_cell_gradient({saved[0], saved[1], saved[2]}, q_n, previous, dh);
    gates.set(row, col, unit.p);
    recurrent_gates.set(row, col, unit.q);
    previous_hidden_gradient.set(row, col, previous_gradient + unit.previous_hidden);
    if (output_gradient.present()) hidden_gradient.set(row, col, dh);
  });
}

}  // namespace nmt::kernels::cuda

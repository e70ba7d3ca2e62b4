#include "kernels/cuda/device/launchers.h"
#include "kernels/cuda/device/quads.cuh"

namespace nmt::kernels::cuda {
namespace {

struct GateViews {
  explicit GateViews(Matrix all) : i(part(all, 0)), f(part(all, 1)), g(part(all, 2)), o(part(all, 3)) {}
  static Matrix part(Matrix all, int gate) { return all.columns(gate * (all.cols / 4), all.cols / 4); }

  View i, f, g, o;
};

}  // namespace

void lstm_forward(cudaStream_t stream, const LstmForward& cell) {
  const GateViews gates(cell.gates);
  const GateViews input_bias(cell.input_bias);
  const GateViews recurrent_bias(cell.recurrent_bias);
  const View previous_cell(cell.previous_cell);
  const View new_cell(cell.cell);
  const View hidden(cell.hidden);
  for_each_quad(stream, hidden.rows, hidden.cols, [=] __device__(int row, int col) {
    const Quad i = sigmoid_of(gates.i.load(row, col) + (input_bias.i.load(0, col) + recurrent_bias.i.load(0, col)));
    const Quad f = sigmoid_of(gates.f.load(row, col) + (input_bias.f.load(0, col) + recurrent_bias.f.load(0, col)));
    const Quad g = tanh_of(gates.g.load(row, col) + (input_bias.g.load(0, col) + recurrent_bias.g.load(0, col)));
    const Quad o = sigmoid_of(gates.o.load(row, col) + (input_bias.o.load(0, col) + recurrent_bias.o.load(0, col)));
    const Quad previous = previous_cell.load(row, col);
    const Quad c = each_lane([&](int k) { return f[k] * previous[k] + i[k] * g[k]; });
    gates.i.store(row, col, i);
    gates.f.store(row, col, f);
    gates.g.store(row, col, g);
    gates.o.store(row, col, o);
    new_cell.store(row, col, c);
    hidden.store(row, col, each_lane([&](int k) { return o[k] * tanhf(c[k]); }));
  });
}

void lstm_backward(cudaStream_t stream, const LstmBackward& cell) {
  const GateViews gates(cell.gates);
  const View previous_cell(cell.previous_cell);
  const View new_cell(cell.cell);
  const View hidden_gradient(cell.hidden_gradient);
  const View cell_gradient(cell.cell_gradient);
  const View previous_cell_gradient(cell.previous_cell_gradient);
  for_each_quad(stream, new_cell.rows, new_cell.cols, [=] __device__(int row, int col) {
    const Quad i = gates.i.load(row, col);
    const Quad f = gates.f.load(row, col);
    const Quad g = gates.g.load(row, col);
    const Quad o = gates.o.load(row, col);
    const Quad previous = previous_cell.load(row, col);
    const Quad squashed = tanh_of(new_cell.load(row, col));
    const Quad dh = hidden_gradient.load(row, col);
    const Quad dc =
        cell_gradient.load(row, col) + each_lane([&](int k) { return dh[k] * o[k] * (1 - squashed[k] * squashed[k]); });
    previous_cell_gradient.store(row, col, each_lane([&](int k) { return dc[k] * f[k]; }), Write::add);
    gates.i.store(row, col, each_lane([&](int k) { return dc[k] * g[k] * i[k] * (1 - i[k]); }));
    gates.f.store(row, col, each_lane([&](int k) { return dc[k] * previous[k] * f[k] * (1 - f[k]); }));
    gates.g.store(row, col, each_lane([&](int k) { return dc[k] * i[k] * (1 - g[k] * g[k]); }));
    gates.o.store(row, col, each_lane([&](int k) { return dh[k] * squashed[k] * o[k] * (1 - o[k]); }));
  });
}

}  // namespace nmt::kernels::cuda

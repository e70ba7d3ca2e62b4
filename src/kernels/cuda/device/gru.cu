#include "kernels/cuda/device/launchers.h"
#include "kernels/cuda/device/quads.cuh"

namespace nmt::kernels::cuda {
namespace {

struct GruViews {
  explicit GruViews(Matrix all) : r(part(all, 0)), u(part(all, 1)), n(part(all, 2)) {}
  static Matrix part(Matrix all, int gate) { return all.columns(gate * (all.cols / 3), all.cols / 3); }

  View r, u, n;
};

}  // namespace

void gru_forward(cudaStream_t stream, const GruForward& cell) {
  const GruViews p(cell.gates);
  const GruViews q(cell.recurrent_gates);
  const GruViews p_bias(cell.input_bias);
  const GruViews q_bias(cell.recurrent_bias);
  const View previous_hidden(cell.previous_hidden);
  const View hidden(cell.hidden);
  for_each_quad(stream, hidden.rows, hidden.cols, [=] __device__(int row, int col) {
    const auto biased = [&](const View& product, const View& bias) {
      return product.load(row, col) + bias.load(0, col);
    };
    const Quad r = sigmoid_of(biased(p.r, p_bias.r) + biased(q.r, q_bias.r));
    const Quad u = sigmoid_of(biased(p.u, p_bias.u) + biased(q.u, q_bias.u));
    const Quad q_n = biased(q.n, q_bias.n);
    const Quad n = tanh_of(biased(p.n, p_bias.n) + each_lane([&](int k) { return r[k] * q_n[k]; }));
    const Quad previous = previous_hidden.load(row, col);
    p.r.store(row, col, r);
    p.u.store(row, col, u);
    p.n.store(row, col, n);
    q.n.store(row, col, q_n);
    hidden.store(row, col, each_lane([&](int k) { return n[k] + u[k] * (previous[k] - n[k]); }));
  });
}

void gru_backward(cudaStream_t stream, const GruBackward& cell) {
  const GruViews p(cell.gates);
  const GruViews q(cell.recurrent_gates);
  const View previous_hidden(cell.previous_hidden);
  const View hidden_gradient(cell.hidden_gradient);
  const View previous_gradient(cell.previous_hidden_gradient);
  for_each_quad(stream, p.r.rows, p.r.cols, [=] __device__(int row, int col) {
    const Quad r = p.r.load(row, col);
    const Quad u = p.u.load(row, col);
    const Quad n = p.n.load(row, col);
    const Quad q_n = q.n.load(row, col);
    const Quad previous = previous_hidden.load(row, col);
    const Quad dh = hidden_gradient.load(row, col);
    const Quad dn = each_lane([&](int k) { return dh[k] * (1 - u[k]) * (1 - n[k] * n[k]); });
    const Quad dr = each_lane([&](int k) { return dn[k] * q_n[k] * r[k] * (1 - r[k]); });
    const Quad du = each_lane([&](int k) { return dh[k] * (previous[k] - n[k]) * u[k] * (1 - u[k]); });
    previous_gradient.store(row, col, each_lane([&](int k) { return dh[k] * u[k]; }), Write::add);
    p.r.store(row, col, dr);
    q.r.store(row, col, dr);
    p.u.store(row, col, du);
    q.u.store(row, col, du);
    p.n.store(row, col, dn);
    q.n.store(row, col, each_lane([&](int k) { return dn[k] * r[k]; }));
  });
}

}  // namespace nmt::kernels::cuda

#pragma once

#include "kernels/reference/eigen_views.h"
#include "kernels/reference/reference_backend.h"

namespace nmt::kernels {
namespace reference {

template <typename T>
struct GruGates {
  explicit GruGates(Matrix all) : r(part(all, 0)), u(part(all, 1)), n(part(all, 2)) {}
  static View<T> part(Matrix all, int index) { return view<T>(all.columns(index * (all.cols / 3), all.cols / 3)); }

  View<T> r, u, n;
};

}  // namespace reference

template <typename T>
void ReferenceBackend<T>::gru_forward(const GruForward& cell) {
  using namespace reference;
  view<T>(cell.gates).rowwise() += Row<T>(view<T>(cell.input_bias));
  GruGates<T> p(cell.gates);
  GruGates<T> q(cell.recurrent_gates);
  const GruGates<T> bias(cell.recurrent_bias);
  p.r = 1 / (1 + (-((p.r + q.r).rowwise() + Row<T>(bias.r))).exp());
  p.u = 1 / (1 + (-((p.u + q.u).rowwise() + Row<T>(bias.u))).exp());
  q.n.rowwise() += Row<T>(bias.n);
  p.n = (p.n + p.r * q.n).tanh();
  view<T>(cell.hidden) = (1 - p.u) * p.n + p.u * view<T>(cell.previous_hidden);
  if (cell.output.present()) dropout(cell.hidden, cell.output.mask, cell.output.values, Write::overwrite);
}

template <typename T>
void ReferenceBackend<T>::gru_backward(const GruBackward& cell) {
  using namespace reference;
  if (cell.output_gradient.present()) {
    dropout(cell.output_gradient.values, cell.output_gradient.mask, cell.hidden_gradient, Write::add);
  }
  GruGates<T> p(cell.gates);
  GruGates<T> q(cell.recurrent_gates);
  const Array<T> dh = view<T>(cell.hidden_gradient);
  const Array<T> dn = dh * (1 - p.u) * (1 - p.n.square());
  view<T>(cell.previous_hidden_gradient) += dh * p.u;
  q.r = dn * q.n * p.r * (1 - p.r);
  q.u = dh * (view<T>(cell.previous_hidden) - p.n) * p.u * (1 - p.u);
  q.n = dn * p.r;
  p.r = q.r;
  p.u = q.u;
  p.n = dn;
}

}  // namespace nmt::kernels

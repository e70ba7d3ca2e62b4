#pragma once

#include "kernels/reference/eigen_views.h"
#include "kernels/reference/reference_backend.h"

namespace nmt::kernels {
namespace reference {

template <typename T>
struct Gates {
  explicit Gates(Matrix all) : i(part(all, 0)), f(part(all, 1)), g(part(all, 2)), o(part(all, 3)) {}
  static View<T> part(Matrix all, int index) { return view<T>(all.columns(index * (all.cols / 4), all.cols / 4)); }

  View<T> i, f, g, o;
};

}  // namespace reference

// c = f c' + i g and h = o tanh(c), where g passes through tanh and the other gates through a sigmoid.
template <typename T>
void ReferenceBackend<T>::lstm_forward(const LstmForward& cell) {
  using namespace reference;
  view<T>(cell.gates).rowwise() += Row<T>(view<T>(cell.input_bias) + view<T>(cell.recurrent_bias));
  Gates<T> gates(cell.gates);
  for (View<T>* gate : {&gates.i, &gates.f, &gates.o}) *gate = 1 / (1 + (-*gate).exp());
  gates.g = gates.g.tanh();
  view<T>(cell.cell) = gates.f * view<T>(cell.previous_cell) + gates.i * gates.g;
  view<T>(cell.hidden) = gates.o * view<T>(cell.cell).tanh();
  if (cell.output.present()) dropout(cell.hidden, cell.output.mask, cell.output.values, Write::overwrite);
}

// The derivative of a sigmoid s is s (1 - s), and that of a tanh t is 1 - t^2.
template <typename T>
void ReferenceBackend<T>::lstm_backward(const LstmBackward& cell) {
  using namespace reference;
  if (cell.output_gradient.present()) {
    dropout(cell.output_gradient.values, cell.output_gradient.mask, cell.hidden_gradient, Write::add);
  }
  Gates<T> gates(cell.gates);
  const Array<T> i = gates.i;
  const Array<T> activated = view<T>(cell.cell).tanh();
  const Array<T> dh = view<T>(cell.hidden_gradient);
  const Array<T> dc = view<T>(cell.cell_gradient) + dh * gates.o * (1 - activated.square());
  view<T>(cell.previous_cell_gradient) += dc * gates.f;
  gates.i = dc * gates.g * i * (1 - i);
  gates.f = dc * view<T>(cell.previous_cell) * gates.f * (1 - gates.f);
  gates.g = dc * i * (1 - gates.g.square());
  gates.o = dh * activated * gates.o * (1 - gates.o);
}

}  // namespace nmt::kernels

#include "kernels/cpu/simd/gru.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/gru.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nmt::kernels::cpu::HWY_NAMESPACE {

void gru_forward_rows(const GruForward& cell, Range rows) {
  const int size = cell.hidden.cols;
  for (int row = rows.first; row < rows.end(); ++row) {
    for_each_vector(size, [&](auto d, int unit) HWY_ATTR {
      const auto at = [&](Matrix matrix, int in_row, int gate) { return matrix.row(in_row) + (gate * size + unit); };
      const auto p = [&](int gate) HWY_ATTR {
        return load(d, at(cell.gates, row, gate)) + load(d, at(cell.input_bias, 0, gate));
      };
      const auto q = [&](int gate) HWY_ATTR {
        return load(d, at(cell.recurrent_gates, row, gate)) + load(d, at(cell.recurrent_bias, 0, gate));
      };
      const auto r = sigmoid_of(d, p(0) + q(0));
      const auto u = sigmoid_of(d, p(1) + q(1));
      const auto q_n = q(2);
      const auto n = tanh_of(d, hn::MulAdd(r, q_n, p(2)));
      store(r, d, at(cell.gates, row, 0));
      store(u, d, at(cell.gates, row, 1));
      store(n, d, at(cell.gates, row, 2));
      store(q_n, d, at(cell.recurrent_gates, row, 2));
      store(hn::MulAdd(u, load(d, at(cell.previous_hidden, row, 0)) - n, n), d, at(cell.hidden, row, 0));
    });
  }
}

void gru_backward_rows(const GruBackward& cell, Range rows) {
  const int size = cell.previous_hidden.cols;
  for (int row = rows.first; row < rows.end(); ++row) {
    for_each_vector(size, [&](auto d, int unit) HWY_ATTR {
      const auto at = [&](Matrix matrix, int gate) { return matrix.row(row) + (gate * size + unit); };
      const auto one = hn::Set(d, 1.0F);
      const auto r = load(d, at(cell.gates, 0));
      const auto u = load(d, at(cell.gates, 1));
      const auto n = load(d, at(cell.gates, 2));
      const auto dh = load(d, at(cell.hidden_gradient, 0));
      const auto dn = dh * (one - u) * hn::NegMulAdd(n, n, one);
      const auto dr = dn * load(d, at(cell.recurrent_gates, 2)) * r * (one - r);
      const auto du = dh * (load(d, at(cell.previous_hidden, 0)) - n) * u * (one - u);
      put(dh * u, d, at(cell.previous_hidden_gradient, 0), Write::add);
      for (const Matrix& gradient : {cell.gates, cell.recurrent_gates}) {
        store(dr, d, at(gradient, 0));
        store(du, d, at(gradient, 1));
      }
      store(dn, d, at(cell.gates, 2));
      store(dn * r, d, at(cell.recurrent_gates, 2));
    });
  }
}

}  // namespace nmt::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nmt::kernels::cpu {

HWY_EXPORT(gru_forward_rows);
void gru_forward_rows(const GruForward& cell, Range rows) { HWY_DYNAMIC_DISPATCH(gru_forward_rows)(cell, rows); }

HWY_EXPORT(gru_backward_rows);
void gru_backward_rows(const GruBackward& cell, Range rows) { HWY_DYNAMIC_DISPATCH(gru_backward_rows)(cell, rows); }

}  // namespace nmt::kernels::cpu
#endif

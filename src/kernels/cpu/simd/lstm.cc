#include "kernels/cpu/simd/lstm.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/simd/lstm.cc"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nmt::kernels::cpu::HWY_NAMESPACE {

void lstm_forward_rows(const LstmForward& cell, Range rows) {
  const int size = cell.cell.cols;
  const float* input_bias = cell.input_bias.row(0);
  const float* recurrent_bias = cell.recurrent_bias.row(0);
  for (int r = rows.first; r < rows.end(); ++r) {
    float* gates = cell.gates.row(r);
    const float* previous_cell = cell.previous_cell.row(r);
    float* new_cell = cell.cell.row(r);
    float* hidden = cell.hidden.row(r);
    const int next = std::min(r + 1, rows.end() - 1);
    const std::array next_states{cell.cell.row(next), cell.hidden.row(next)};
    for_each_vector(size, [&](auto d, int unit) HWY_ATTR {
      for (const float* state : next_states) prefetch_to_write(state + unit);
      const auto sum = [&](int gate) HWY_ATTR {
        const int at = gate * size + unit;
        return load(d, gates + at) + (load(d, input_bias + at) + load(d, recurrent_bias + at));
      };
      const auto save = [&](int gate, auto value) HWY_ATTR { store(value, d, gates + (gate * size + unit)); };
      const auto i = sigmoid_of(d, sum(0));
      const auto f = sigmoid_of(d, sum(1));
      const auto g = tanh_of(d, sum(2));
      const auto o = sigmoid_of(d, sum(3));
      const auto c = hn::MulAdd(f, load(d, previous_cell + unit), i * g);
      save(0, i);
      save(1, f);
      save(2, g);
      save(3, o);
      store(c, d, new_cell + unit);
      store(o * tanh_of(d, c), d, hidden + unit);
    });
  }
}

void lstm_backward_rows(const LstmBackward& cell, Range rows) {
  const int size = cell.cell.cols;
  for (int r = rows.first; r < rows.end(); ++r) {
    float* gates = cell.gates.row(r);
    const float* previous_cell = cell.previous_cell.row(r);
    const float* new_cell = cell.cell.row(r);
    const float* hidden_gradient = cell.hidden_gradient.row(r);
    const float* cell_gradient = cell.cell_gradient.row(r);
    float* previous_cell_gradient = cell.previous_cell_gradient.row(r);
    // The forward pass was long ago, and a row is too short for the processor to find its nine streams.
    const int next = std::min(r + 1, rows.end() - 1);
    float* next_gates = cell.gates.row(next);
    const std::array next_states{cell.previous_cell.row(next), cell.hidden_gradient.row(next)};
    float* next_gradient = cell.previous_cell_gradient.row(next);
    for_each_vector(size, [&](auto d, int unit) HWY_ATTR {
      for (int index = 0; index < 4; ++index) prefetch_to_write(next_gates + (index * size + unit));
      for (const float* state : next_states) __builtin_prefetch(state + unit);
      prefetch_to_write(next_gradient + unit);
      const auto gate = [&](int index) { return gates + (index * size + unit); };
      const auto one = hn::Set(d, 1.0F);
      const auto i = load(d, gate(0));
      const auto f = load(d, gate(1));
      const auto g = load(d, gate(2));
      const auto o = load(d, gate(3));
      const auto activated = tanh_of(d, load(d, new_cell + unit));
      const auto dh = load(d, hidden_gradient + unit);
      const auto dc = hn::MulAdd(dh * o, hn::NegMulAdd(activated, activated, one), load(d, cell_gradient + unit));
      put(dc * f, d, previous_cell_gradient + unit, Write::add);
      store(dc * g * i * (one - i), d, gate(0));
      store(dc * load(d, previous_cell + unit) * f * (one - f), d, gate(1));
      store(dc * i * hn::NegMulAdd(g, g, one), d, gate(2));
      store(dh * activated * o * (one - o), d, gate(3));
    });
  }
}

}  // namespace nmt::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nmt::kernels::cpu {

HWY_EXPORT(lstm_forward_rows);
void lstm_forward_rows(const LstmForward& cell, Range rows) { HWY_DYNAMIC_DISPATCH(lstm_forward_rows)(cell, rows); }

HWY_EXPORT(lstm_backward_rows);
void lstm_backward_rows(const LstmBackward& cell, Range rows) { HWY_DYNAMIC_DISPATCH(lstm_backward_rows)(cell, rows); }

}  // namespace nmt::kernels::cpu
#endif

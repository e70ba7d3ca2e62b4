#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

namespace emulation {

// cuDNN's LSTM from its documented equations, sharing no code with the product. Sequences are [step, slot, vector].
struct LstmMaths {
  static constexpr int kKept = 5;  // for each unit in the reserve space: i, f, g, o and the cell

  int inputs;
  int size;
  std::vector<int> lengths;
  std::array<float*, 8> matrices;  // by linLayerID: W then R, each for i, f, g and o
  std::array<float*, 8> biases;
  float* reserve;

  [[nodiscard]] std::ptrdiff_t row(int step, int slot) const { return step * std::ssize(lengths) + slot; }
  [[nodiscard]] float* kept(int step, int slot, int unit) const {
    return reserve + (row(step, slot) * size + unit) * kKept;
  }

  // Calls visit(id, unit, k, weight, input) for every weight that a step reads.
  template <class Visit>
  void for_each_weight(const float* x, const float* y, int step, int slot, const Visit& visit) const {
    for (int id = 0; id < (step == 0 ? 4 : 8); ++id) {
      const int width = id < 4 ? inputs : size;
      const std::ptrdiff_t first = id < 4 ? row(step, slot) * inputs : row(step - 1, slot) * size;
      for (int unit = 0; unit < size; ++unit) {
        for (int k = 0; k < width; ++k)
          visit(id, unit, k, matrices[id][unit * width + k], (id < 4 ? x : y) + first + k);
      }
    }
  }

  void forward(const float* x, float* y, float* last_cell, int slot) const {
    std::vector<double> cell(size);
    for (int step = 0; step < lengths[slot]; ++step) {
      std::vector<std::array<double, 4>> sums(size);
      for_each_weight(x, y, step, slot, [&](int id, int unit, int /*k*/, float weight, const float* input) {
        sums[unit][id % 4] += double{weight} * *input;
      });
      for (int unit = 0; unit < size; ++unit) {
        std::array<double, 4>& gate = sums[unit];
        for (int id = 0; id < 8; ++id) gate[id % 4] += biases[id][unit];
        for (int id = 0; id < 4; ++id) gate[id] = id == 2 ? std::tanh(gate[id]) : 1 / (1 + std::exp(-gate[id]));
        cell[unit] = gate[1] * cell[unit] + gate[0] * gate[2];
        y[row(step, slot) * size + unit] = static_cast<float>(gate[3] * std::tanh(cell[unit]));
        if (last_cell != nullptr) last_cell[slot * size + unit] = static_cast<float>(cell[unit]);
        if (reserve == nullptr) continue;
        std::copy(gate.begin(), gate.end(), kept(step, slot, unit));
        kept(step, slot, unit)[4] = static_cast<float>(cell[unit]);
      }
    }
  }

  // Leaves the gates' gradients in the reserve space, for `backward_weights`.
  void backward_data(const float* y, const float* dy, const float* d_last_cell, float* dx, int slot) const {
    std::vector<double> dh(size);
    std::vector<double> dc(size);
    if (d_last_cell != nullptr) std::copy_n(d_last_cell + slot * size, size, dc.begin());
    for (int step = lengths[slot] - 1; step >= 0; --step) {
      for (int unit = 0; unit < size; ++unit) {
        float* gate = kept(step, slot, unit);
        const double i = gate[0], f = gate[1], g = gate[2], o = gate[3], squashed = std::tanh(gate[4]);
        const double output = std::exchange(dh[unit], 0) + dy[row(step, slot) * size + unit];
        const double cell = dc[unit] + output * o * (1 - squashed * squashed);
        gate[0] = static_cast<float>(cell * g * i * (1 - i));
        gate[1] = static_cast<float>(step == 0 ? 0 : cell * kept(step - 1, slot, unit)[4] * f * (1 - f));
        gate[2] = static_cast<float>(cell * i * (1 - g * g));
        gate[3] = static_cast<float>(output * squashed * o * (1 - o));
        dc[unit] = cell * f;
      }
      std::vector<double> input(inputs);
      for_each_weight(dx, y, step, slot, [&](int id, int unit, int k, float weight, const float* /*input*/) {
        (id < 4 ? input : dh)[k] += double{weight} * kept(step, slot, unit)[id % 4];
      });
      std::copy(input.begin(), input.end(), dx + row(step, slot) * inputs);
    }
  }

  // Here `matrices` and `biases` are the gradients, which it adds to.
  void backward_weights(const float* x, const float* y, int slot) const {
    for (int step = 0; step < lengths[slot]; ++step) {
      for_each_weight(x, y, step, slot, [&](int id, int unit, int /*k*/, float& weight, const float* input) {
        weight += kept(step, slot, unit)[id % 4] * *input;
      });
      for (int id = 0; id < 8; ++id) {
        for (int unit = 0; unit < size; ++unit) biases[id][unit] += kept(step, slot, unit)[id % 4];
      }
    }
  }
};

}  // namespace emulation

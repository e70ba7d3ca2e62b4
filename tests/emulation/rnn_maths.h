#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

namespace emulation {

// cuDNN's LSTM and GRU from their documented equations, sharing no code with the back end. Sequences are
// [step, slot, vector]. A linLayerID counts W's gates and then R's: i, f, g, o in an LSTM, and r, u, n in a GRU.
struct RnnMaths {
  // For each unit, the reserve space holds each linLayerID's sum, later its gradient, and then the cell.
  static constexpr int kKept = 9;
  static constexpr int kCell = 8;
  using Sums = std::array<double, kKept>;

  int gates = 0;
  int inputs = 0;
  int size = 0;
  std::vector<int> lengths;
  std::array<float*, 8> matrices{};
  std::array<float*, 8> biases{};
  float* reserve = nullptr;

  static double sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

  [[nodiscard]] std::ptrdiff_t row(int step, int slot) const { return step * std::ssize(lengths) + slot; }
  [[nodiscard]] float* kept(int step, int slot, int unit) const {
    return reserve + (row(step, slot) * size + unit) * kKept;
  }

  // Calls visit(id, unit, k, weight, input) for every weight that a step reads.
  template <class Visit>
  void for_each_weight(const float* x, const float* y, int step, int slot, const Visit& visit) const {
    for (int id = 0; id < (step == 0 ? gates : 2 * gates); ++id) {
      const int width = id < gates ? inputs : size;
      const float* vector = id < gates ? x + row(step, slot) * inputs : y + row(step - 1, slot) * size;
      for (int unit = 0; unit < size; ++unit) {
        for (int k = 0; k < width; ++k) visit(id, unit, k, matrices[id][unit * width + k], vector + k);
      }
    }
  }

  // `state` is an LSTM's cell or a GRU's output, before and after the step. Returns the output.
  [[nodiscard]] double advance(const Sums& s, double& state) const {
    if (gates == 3) {
      const double u = sigmoid(s[1] + s[4]);
      return state = (1 - u) * std::tanh(s[2] + sigmoid(s[0] + s[3]) * s[5]) + u * state;
    }
    state = sigmoid(s[1] + s[5]) * state + sigmoid(s[0] + s[4]) * std::tanh(s[2] + s[6]);
    return sigmoid(s[3] + s[7]) * std::tanh(state);
  }

  void forward(const float* x, float* y, float* last_cell, int slot) const {
    std::vector<double> state(size);
    for (int step = 0; step < lengths[slot]; ++step) {
      std::vector<Sums> sums(size);
      for_each_weight(x, y, step, slot, [&](int id, int unit, int /*k*/, float weight, const float* input) {
        sums[unit][id] += double{weight} * *input;
      });
      for (int unit = 0; unit < size; ++unit) {
        for (int id = 0; id < 2 * gates; ++id) sums[unit][id] += biases[id][unit];
        sums[unit][kCell] = state[unit];
        y[row(step, slot) * size + unit] = static_cast<float>(advance(sums[unit], state[unit]));
        if (last_cell != nullptr) last_cell[slot * size + unit] = static_cast<float>(state[unit]);
        if (reserve != nullptr) std::ranges::copy(sums[unit], kept(step, slot, unit));
      }
    }
  }

  // By central differences of `advance`, so no derivative is written down twice. It leaves the sums' gradients in the
  // reserve space, for `backward_weights`.
  void backward_data(const float* y, const float* dy, const float* d_last_cell, float* dx, int slot) const {
    std::vector<double> d_output(size);
    std::vector<double> d_state(size);
    if (d_last_cell != nullptr) std::copy_n(d_last_cell + slot * size, size, d_state.begin());
    for (int step = lengths[slot] - 1; step >= 0; --step) {
      for (int unit = 0; unit < size; ++unit) {
        float* saved = kept(step, slot, unit);
        const double of_output = std::exchange(d_output[unit], 0) + dy[row(step, slot) * size + unit];
        Sums sums{};
        std::copy_n(saved, kKept, sums.begin());
        const auto objective = [&](int id, double shift) {
          Sums shifted = sums;
          shifted[id] += shift;
          double state = shifted[kCell];
          const double output = advance(shifted, state);
          return of_output * output + d_state[unit] * state;
        };
        const auto slope = [&](int id) { return (objective(id, 1e-5) - objective(id, -1e-5)) / 2e-5; };
        for (int id = 0; id < 2 * gates; ++id) saved[id] = static_cast<float>(slope(id));
        d_state[unit] = slope(kCell);
      }
      std::vector<double> input(inputs);
      for_each_weight(dx, y, step, slot, [&](int id, int unit, int k, float weight, const float* /*input*/) {
        (id < gates ? input : d_output)[k] += double{weight} * kept(step, slot, unit)[id];
      });
      std::ranges::copy(input, dx + row(step, slot) * inputs);
    }
  }

  // Here `matrices` and `biases` are the gradients, which it adds to.
  void backward_weights(const float* x, const float* y, int slot) const {
    for (int step = 0; step < lengths[slot]; ++step) {
      for_each_weight(x, y, step, slot, [&](int id, int unit, int /*k*/, float& weight, const float* input) {
        weight += kept(step, slot, unit)[id] * *input;
      });
      for (int id = 0; id < 2 * gates; ++id) {
        for (int unit = 0; unit < size; ++unit) biases[id][unit] += kept(step, slot, unit)[id];
      }
    }
  }
};

}  // namespace emulation

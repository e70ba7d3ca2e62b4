#pragma once

#include <atomic>
#include <initializer_list>

#include "kernels/cpu/panels.h"
#include "kernels/cpu/workers.h"

namespace nmt::kernels::cpu {

// Runs whole GEMMs, cut into tiles that the threads divide among them. Each call is one parallel region, once its
// weights are packed. Inside a region, several threads may multiply by the same prepared weights.
class TiledGemm {
 public:
  explicit TiledGemm(Workers& workers) : workers_(workers) {}

  void prepare(const Weight& weight, int rows, Purpose purpose);
  [[nodiscard]] std::size_t bytes() const { return weight_bytes_ + activations_.bytes(); }

  // These are as in Backend.
  void gemm(Matrix input, const Weight& weight, Orientation orientation, Matrix output, Write write);
  void gemm_joined(MatrixPair inputs, WeightPair weights, Matrix output, Write write);
  void gemm_split(Matrix input, WeightPair weights, MatrixPair outputs);
  void weight_gradient(Matrix left, Matrix right, Matrix output, Write write);

 private:
  class WeightPanels;
  struct Left;
  struct Tile;

  WeightPanels& panels_of(const Weight& weight);
  const Panels& packed(const Weight& weight, Orientation orientation);
  [[nodiscard]] Left left_of(Matrix input) const;
  template <class Multiply>
  void for_each_tile(std::initializer_list<Left> lefts, int panels, const Multiply& multiply);

  Workers& workers_;
  std::atomic<std::size_t> weight_bytes_ = 0;  // This counts the panels of every weight that it has prepared.
  Panels activations_;
};

}  // namespace nmt::kernels::cpu

#pragma once

#include "kernels/cpu/tile_packing.h"
#include "kernels/cpu/workers.h"

namespace nmt::kernels::cpu {

// A GEMM's right operand, packed as panels of columns. Each tile multiplies one block of rows by one panel.
class Panels {
 public:
  // Lays the panels out and takes their memory.
  void reshape(TileFormat format, int depth, int cols, int panel_cols);
  void pack(Operand source, const ThreadTeam& team) const;

  [[nodiscard]] std::size_t bytes() const { return memory_.bytes(); }
  [[nodiscard]] int depth() const { return depth_; }
  [[nodiscard]] int count() const { return divide_up(cols_, panel_cols_); }
  [[nodiscard]] Range columns(int panel) const {
    return {panel * panel_cols_, std::min(panel_cols_, cols_ - panel * panel_cols_)};
  }
  [[nodiscard]] std::byte* data(int panel) const {
    return memory_.data() + panel * format_.right_bytes(depth_, panel_cols_);
  }

 private:
  TileFormat format_;
  int depth_ = 0;
  int cols_ = 0;
  int panel_cols_ = 1;
  Scratch memory_;
};

// Runs whole GEMMs, cut into tiles that the threads divide among them.
class TiledGemm {
 public:
  explicit TiledGemm(Workers& workers) : workers_(workers) {}

  void prepare(const Weight& weight, int rows, Purpose purpose);
  [[nodiscard]] std::size_t bytes() const { return weight_bytes_ + activations_.bytes(); }
  void gemm(Matrix input, const Weight& weight, Orientation orientation, Matrix output, Write write);
  void weight_gradient(Matrix left, Matrix right, Matrix output, Write write);

 private:
  struct PackedWeight;
  class WeightPanels;

  PackedWeight& packed_weight(const Weight& weight, Orientation orientation);
  void reshape(Panels& panels, int depth, int cols) const;
  void run(Operand left, const Panels& right, Matrix output, Write write);

  Workers& workers_;
  std::size_t weight_bytes_ = 0;  // This counts the panels of every weight that it has packed.
  Panels activations_;
};

}  // namespace nmt::kernels::cpu

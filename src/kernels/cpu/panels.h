#pragma once

#include "kernels/cpu/tile_packing.h"
#include "kernels/host_memory.h"

namespace nmt::kernels::cpu {

// A GEMM's right operand, packed as panels of columns. Each tile multiplies one block of rows by one panel.
class Panels {
 public:
  // Lays the panels out and takes their memory.
  void reshape(TileFormat format, int depth, int cols, int panel_cols);
  void pack(Operand source, const ThreadTeam& team) const;

  // A part is the narrowest range of columns that packs on its own.
  [[nodiscard]] int parts() const { return divide_up(cols_, part_cols()); }
  void pack_part(Operand source, int part) const;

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
  [[nodiscard]] int part_cols() const { return format_.blocked() ? TileFormat::kBlockColumns : panel_cols_; }

  TileFormat format_;
  int depth_ = 0;
  int cols_ = 0;
  int panel_cols_ = 1;
  Scratch memory_;
};

// Returns into how many blocks to cut the rows: at least `fewest`, and if the rows allow it so many that the tiles
// divide evenly among the threads.
[[nodiscard]] int count_row_blocks(int rows, int fewest, int panels, int threads);

}  // namespace nmt::kernels::cpu

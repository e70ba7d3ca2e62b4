#include "kernels/cpu/panels.h"

#include <algorithm>
#include <numeric>

namespace nmt::kernels::cpu {

void Panels::reshape(TileFormat format, int depth, int cols, int panel_cols) {
  format_ = format;
  depth_ = depth;
  cols_ = cols;
  panel_cols_ = panel_cols;
  memory_.reserve((count() - 1) * format.right_bytes(depth, panel_cols) +
                  format.right_bytes(depth, columns(count() - 1).count));
}

void Panels::pack(Operand source, const ThreadTeam& team) const {
  team.for_each(parts(), [&](int part, int /*thread*/) { pack_part(source, part); });
}

void Panels::pack_part(Operand source, int part) const {
  const int first = part * part_cols();
  pack_right(format_, source.window(0, first, depth_, part_cols()), depth_, std::min(part_cols(), cols_ - first),
             memory_.data() + format_.right_bytes(depth_, first));
}

int count_row_blocks(int rows, int fewest, int panels, int threads) {
  constexpr int kTilesThatEvenOut = 8;  // With this many for each thread, one more hardly matters.
  constexpr int kThinnestBlock = 4;
  if (fewest * panels >= kTilesThatEvenOut * threads) return fewest;
  const int even = round_up(fewest, threads / std::gcd(threads, panels));
  return std::max(fewest, std::min({even, divide_up(kTilesThatEvenOut * threads, panels), rows / kThinnestBlock}));
}

}  // namespace nmt::kernels::cpu

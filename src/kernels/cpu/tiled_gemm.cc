#include "kernels/cpu/tiled_gemm.h"

#include <algorithm>
#include <functional>
#include <utility>

#include <array>
#include <memory>
#include "kernels/cpu/simd/elementwise.h"

namespace nmt::kernels::cpu {
namespace {

constexpr int kMaxBlockRows = 256;

// The number of tokens differs in every batch. Rounding it up bounds the number of oneDNN primitives.
constexpr int kDepthMultiple = 32;

// The rows go in equal blocks, each small enough to stay in the L2 cache while the panels stream past it.
int block_rows(TileFormat format, int rows, int depth) {
  constexpr std::size_t kBlockBytes = std::size_t{256} << 10U;
  const int limit = std::clamp(static_cast<int>(kBlockBytes / format.left_bytes(1, depth)), 64, kMaxBlockRows);
  return rows <= limit ? rows : round_up(divide_up(rows, divide_up(rows, limit)), 8);
}

}  // namespace

void Panels::reshape(TileFormat format, int depth, int cols, int panel_cols) {
  format_ = format;
  depth_ = depth;
  cols_ = cols;
  panel_cols_ = panel_cols;
  memory_.reserve(count() * format.right_bytes(depth, panel_cols));
}

void Panels::pack(Operand source, const ThreadTeam& team) const {
  // This is the narrowest range that packs on its own.
  const int width = format_.blocked() ? TileFormat::kBlockColumns : panel_cols_;
  team.for_each(divide_up(cols_, width), [&](int item, int /*thread*/) {
    const int first = item * width;
    pack_right(format_, source.window(0, first, depth_, width), depth_, std::min(width, cols_ - first),
               memory_.data() + format_.right_bytes(depth_, first));
  });
}

struct TiledGemm::PackedWeight {
  Panels panels;
  bool current = false;
};

// Each orientation is packed again when a GEMM first reads it after a change.
class TiledGemm::WeightPanels final : public PackedCopies {
 public:
  void refresh(Matrix /*values*/) override {
    for (PackedWeight& packed : by_orientation) packed.current = false;
  }

  std::array<PackedWeight, 2> by_orientation;
};

void TiledGemm::prepare(const Weight& weight, int rows, Purpose purpose) {
  packed_weight(weight, Orientation::transposed);
  if (purpose == Purpose::inference) return;
  packed_weight(weight, Orientation::plain);
  reshape(activations_, round_up(rows, kDepthMultiple), weight.values().cols);
}

void TiledGemm::gemm(Matrix input, const Weight& weight, Orientation orientation, Matrix output, Write write) {
  PackedWeight& packed = packed_weight(weight, orientation);
  if (!packed.current) packed.panels.pack({weight.values(), orientation == Orientation::transposed}, workers_.team);
  packed.current = true;
  run({input}, packed.panels, output, write);
}

void TiledGemm::weight_gradient(Matrix left, Matrix right, Matrix output, Write write) {
  reshape(activations_, round_up(right.rows, kDepthMultiple), right.cols);
  activations_.pack({right}, workers_.team);
  run({left, true}, activations_, output, write);
}

TiledGemm::PackedWeight& TiledGemm::packed_weight(const Weight& weight, Orientation orientation) {
  if (weight.copies<WeightPanels>() == nullptr) weight.set_copies(std::make_unique<WeightPanels>());
  PackedWeight& packed = weight.copies<WeightPanels>()->by_orientation.at(static_cast<std::size_t>(orientation));
  const Operand source{weight.values(), orientation == Orientation::transposed};
  weight_bytes_ -= packed.panels.bytes();
  reshape(packed.panels, source.rows(), source.cols());
  weight_bytes_ += packed.panels.bytes();
  return packed;
}

// Panels are narrow enough that every thread gets one, since a time step has only one block of rows.
void TiledGemm::reshape(Panels& panels, int depth, int cols) const {
  const int per_thread = round_up(divide_up(cols, workers_.team.size()), TileFormat::kBlockColumns);
  // Without blocks, oneDNN copies the left operand in every call.
  const int widest = workers_.format.blocked() ? 128 : 256;
  panels.reshape(workers_.format, depth, cols, std::min(per_thread, widest));
}

void TiledGemm::run(Operand left, const Panels& right, Matrix output, Write write) {
  if (output.rows == 0) return;
  const TileFormat format = workers_.format;
  const int height = block_rows(format, output.rows, right.depth());
  const int tiles = divide_up(output.rows, height) * right.count();
  for (Worker& worker : workers_.each) worker.left_first_row = kNoIndex;
  workers_.team.for_each(tiles, [&](int tile, int thread) {
    Worker& worker = workers_.each[thread];
    const int first_row = tile / right.count() * height;
    const Operand block = left.window(first_row, 0, height, left.cols());
    std::byte* packed_left = worker.left.reserve(format.left_bytes(height, right.depth()));
    if (std::exchange(worker.left_first_row, first_row) != first_row)
      pack_left(format, block, right.depth(), packed_left, {0, right.depth()});

    const int panel = tile % right.count();
    const Range cols = right.columns(panel);
    worker.gemm(packed_left, right.data(panel), right.depth(),
                output.row_range(first_row, block.rows()).columns(cols.first, cols.count), write);
  });
}

}  // namespace nmt::kernels::cpu

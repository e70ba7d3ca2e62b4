#include "kernels/cpu/tiled_gemm.h"

#include <algorithm>
#include <array>
#include <deque>
#include <memory>
#include <mutex>
#include <utility>

#include "kernels/cpu/processor.h"

namespace nmt::kernels::cpu {
namespace {

// The number of tokens differs in every batch. Rounding it up bounds the number of oneDNN primitives.
constexpr int kDepthMultiple = 32;

// A block of rows stays in the L2 cache while the panels stream past it.
int most_block_rows(std::size_t row_bytes) {
  return std::clamp(static_cast<int>(l2_cache_bytes() / 2 / row_bytes), 64, 256);
}

// Panels are narrow enough that every thread gets one, since a time step has few rows.
void reshape(Panels& panels, const Workers& workers, int depth, int cols) {
  const int per_thread = round_up(divide_up(cols, workers.team.size()), TileFormat::kBlockColumns);
  // Without blocks, oneDNN copies the left operand in every call.
  const int widest = workers.format.blocked() ? 128 : 256;
  panels.reshape(workers.format, depth, cols, std::min(per_thread, widest));
}

// One orientation of a weight. It is packed again when a GEMM first reads it after a change, and threads that reach it
// together inside a parallel region share that work.
class PackedWeight {
 public:
  void mark_stale() {
    levels_ = 0;
    for (Part& part : parts_) part.levels = 0;
  }

  [[nodiscard]] std::size_t bytes() const { return panels_.bytes(); }

  // Returns the bytes that it has newly taken.
  std::size_t lay_out(Operand source, const Workers& workers) {
    const std::scoped_lock lock(mutex_);
    const std::pair shape(source.rows(), source.cols());
    if (std::exchange(shape_, shape) == shape) return 0;
    const std::size_t before = panels_.bytes();
    reshape(panels_, workers, source.rows(), source.cols());
    while (std::ssize(parts_) < panels_.parts()) parts_.emplace_back();
    return panels_.bytes() - before;
  }

  const Panels& current(Operand source, const Workers& workers) {
    const int levels = source.rounding.levels;
    if (levels_ == levels) return panels_;
    lay_out(source, workers);
    const int count = panels_.parts();
    const int start = partition(count, workers.team.size(), workers.team.available().first).first;
    workers.team.for_each(count, [&](int item, int /*thread*/) {
      const int index = (start + item) % count;
      const std::scoped_lock lock(parts_[index].mutex);
      if (std::exchange(parts_[index].levels, levels) != levels) panels_.pack_part(source, index);
    });
    levels_ = levels;
    return panels_;
  }

 private:
  struct Part {
    std::mutex mutex;
    int levels = 0;
  };

  Panels panels_;
  std::atomic<int> levels_ = 0;  // This is the Rounding that the panels were packed for, or 0 if they are stale.
  std::mutex mutex_;
  std::pair<int, int> shape_;
  std::deque<Part> parts_;
};

}  // namespace

class TiledGemm::WeightPanels final : public PackedCopies {
 public:
  void refresh(Matrix /*values*/) override {
    for (PackedWeight& packed : by_orientation_) packed.mark_stale();
  }

  [[nodiscard]] std::size_t bytes() const override { return by_orientation_[0].bytes() + by_orientation_[1].bytes(); }

  PackedWeight& operator[](Orientation orientation) {
    return by_orientation_.at(static_cast<std::size_t>(orientation));
  }

 private:
  std::array<PackedWeight, 2> by_orientation_;
};

// A left operand, and the depth to which it is extended.
struct TiledGemm::Left {
  Operand operand;
  int depth = 0;
};

// A block of rows of each left operand, packed, that is to be multiplied by one panel.
struct TiledGemm::Tile {
  void multiply(int left, const Panels& right, int panel, Matrix output, Write write) const {
    const Range cols = right.columns(panel);
    worker.gemm(packed.at(left), right.data(panel), right.depth(),
                output.row_range(rows.first, rows.count).columns(cols.first, cols.count), write);
  }

  Worker& worker;
  Range rows;
  std::array<const std::byte*, 2> packed{};
};

template <class Multiply>
void TiledGemm::for_each_tile(std::initializer_list<Left> lefts, int panels, const Multiply& multiply) {
  const Range rows = ThreadTeam::own_rows(lefts.begin()->operand.rows());
  if (rows.count == 0) return;
  const TileFormat format = workers_.format;
  std::size_t row_bytes = 0;
  for (const Left& left : lefts) row_bytes += format.left_bytes(1, left.depth);
  const Range threads = workers_.team.available();
  const int fewest = divide_up(rows.count, most_block_rows(row_bytes));
  const int blocks = count_row_blocks(rows.count, fewest, panels, threads.count);
  const int height = blocks == fewest ? round_up(divide_up(rows.count, blocks), 6) : divide_up(rows.count, blocks);
  for (int thread = threads.first; thread < threads.end(); ++thread) workers_.each[thread].left_first_row = kNoIndex;

  workers_.team.for_each(divide_up(rows.count, height) * panels, [&](int item, int thread) {
    const int first = rows.first + item / panels * height;
    Tile tile{workers_.each[thread], {first, std::min(height, rows.end() - first)}, {}};
    const bool is_packed = std::exchange(tile.worker.left_first_row, first) == first;
    std::byte* memory = tile.worker.left.reserve(height * row_bytes);
    for (int index = 0; const auto& [operand, depth] : lefts) {
      if (!is_packed) pack_left(format, operand.window(first, 0, tile.rows.count, depth), depth, memory);
      tile.packed.at(index++) = memory;
      memory += format.left_bytes(height, depth);
    }
    multiply(tile, item % panels);
  });
}

void TiledGemm::prepare(const Weight& weight, int rows, Purpose purpose) {
  weight_bytes_ += panels_of(weight)[Orientation::transposed].lay_out({weight.values(), true}, workers_);
  if (purpose == Purpose::inference) return;
  weight_bytes_ += panels_of(weight)[Orientation::plain].lay_out({weight.values()}, workers_);
  reshape(activations_, workers_, round_up(rows, kDepthMultiple), weight.values().cols);
}

void TiledGemm::gemm(Matrix input, const Weight& weight, Orientation orientation, Matrix output, Write write) {
  const Panels& right = packed(weight, orientation);
  for_each_tile({left_of(input)}, right.count(),
                [&](const Tile& tile, int panel) { tile.multiply(0, right, panel, output, write); });
}

void TiledGemm::gemm_joined(MatrixPair inputs, WeightPair weights, Matrix output, Write write) {
  const Panels& first = packed(weights.left, Orientation::transposed);
  const Panels& second = packed(weights.right, Orientation::transposed);
  for_each_tile({left_of(inputs.left), left_of(inputs.right)}, first.count(), [&](const Tile& tile, int panel) {
    tile.multiply(0, first, panel, output, write);
    tile.multiply(1, second, panel, output, Write::add);
  });
}

void TiledGemm::gemm_split(Matrix input, WeightPair weights, MatrixPair outputs) {
  const Panels& first = packed(weights.left, Orientation::plain);
  const Panels& second = packed(weights.right, Orientation::plain);
  for_each_tile({left_of(input)}, first.count() + second.count(), [&](const Tile& tile, int panel) {
    if (panel < first.count()) return tile.multiply(0, first, panel, outputs.left, Write::add);
    tile.multiply(0, second, panel - first.count(), outputs.right, Write::add);
  });
}

void TiledGemm::weight_gradient(Matrix left, Matrix right, Matrix output, Write write) {
  const GemmRounding rounding = gradient_times_input(workers_.gradient_key);
  const int slab = workers_.format.quantized() ? kInt8SlabTokens : right.rows;
  for (int first = 0; first < right.rows; first += slab, write = Write::add) {
    const int tokens = std::min(slab, right.rows - first);
    reshape(activations_, workers_, round_up(tokens, kDepthMultiple), right.cols);
    activations_.pack({right.row_range(first, tokens), false, rounding.right}, workers_.team);
    for_each_tile({{{left.row_range(first, tokens), true, rounding.left}, activations_.depth()}}, activations_.count(),
                  [&](const Tile& tile, int panel) { tile.multiply(0, activations_, panel, output, write); });
  }
}

TiledGemm::WeightPanels& TiledGemm::panels_of(const Weight& weight) {
  if (weight.copies<WeightPanels>() == nullptr) weight.set_copies(std::make_unique<WeightPanels>());
  return *weight.copies<WeightPanels>();
}

const Panels& TiledGemm::packed(const Weight& weight, Orientation orientation) {
  const Rounding rounding = workers_.format.quantized() ? input_times_weight(workers_.gradient_key).right : Rounding{};
  return panels_of(weight)[orientation].current({weight.values(), orientation == Orientation::transposed, rounding},
                                                workers_);
}

TiledGemm::Left TiledGemm::left_of(Matrix input) const {
  return {{input, false, input_times_weight(workers_.gradient_key).left}, input.cols};
}

}  // namespace nmt::kernels::cpu

#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "kernels/backend.h"
#include "kernels/cpu/tile_format.h"

namespace nmt::kernels::cpu {

// The format that oneDNN multiplies fastest on this processor. `automatic` takes bf16 only where it is native.
[[nodiscard]] TileFormat choose_tile_format(Precision precision);

// One thread's products of packed operands, through oneDNN. Call it inside ThreadTeam::run.
class TileMultiplier {
 public:
  explicit TileMultiplier(TileFormat format);
  ~TileMultiplier();
  TileMultiplier(TileMultiplier&&) noexcept;

  // `output` must be dense: given any other pitch, oneDNN falls back to a loop that is thousands of times slower.
  void multiply(const std::byte* left, const std::byte* right, int depth, Matrix output, Write write);

  // oneDNN's name for the code that multiplies this shape.
  [[nodiscard]] std::string implementation(int rows, int depth, int cols);

 private:
  class Primitives;
  std::unique_ptr<Primitives> primitives_;
};

}  // namespace nmt::kernels::cpu

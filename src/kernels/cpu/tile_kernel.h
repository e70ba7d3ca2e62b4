#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "kernels/backend.h"
#include "kernels/cpu/eigen_gemm.h"
#include "kernels/cpu/tile_format.h"
#include "kernels/host_memory.h"

namespace nmt::kernels::cpu {

// Whether oneDNN has a fast int8 GEMM here, which takes AVX-512 VNNI or AMX.
[[nodiscard]] bool has_onednn_int8();

// Returns the format that the library multiplies fastest on this processor. bf16 instructions that are slower than fp32
// are used only if both the precision and the library are named. It throws std::invalid_argument if the library lacks
// int8.
[[nodiscard]] TileFormat choose_tile_format(Precision precision, GemmLibrary library = GemmLibrary::automatic,
                                            const std::string& blas_library = "");

struct LibraryName {
  std::string name;
  std::string version;
};

// Names the library that multiplies in this format.
[[nodiscard]] LibraryName library_name(TileFormat format);

// Runs one thread's GEMMs of packed operands. Call it inside ThreadTeam::run.
class TileKernel {
 public:
  explicit TileKernel(TileFormat format);
  ~TileKernel();
  TileKernel(TileKernel&&) noexcept;

  // Given a pitch, oneDNN falls back to a loop that is thousands of times slower.
  [[nodiscard]] bool needs_dense_output() const {
    return format_.library == GemmLibrary::onednn && !format_.quantized();
  }
  void gemm(const std::byte* left, const std::byte* right, int depth, Matrix output, Write write);

  // Returns oneDNN's name for the code that multiplies this shape.
  [[nodiscard]] std::string implementation(int rows, int depth, int cols);

 private:
  class Primitives;

  void onednn_int8_gemm(const std::byte* left, const std::byte* right, int depth, Matrix output, Write write);

  TileFormat format_;
  bool int8_dot_;
  Scratch sums_;
  void (*eigen_)(const EigenGemm&);
  std::unique_ptr<Primitives> primitives_;
};

}  // namespace nmt::kernels::cpu

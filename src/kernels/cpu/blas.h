#pragma once

#include <string>

#include "kernels/matrix.h"

namespace nmt::kernels::cpu {

// A CBLAS that is loaded at run time, so that one binary serves OpenBLAS, MKL and BLIS. It is held to one thread.
class Blas {
 public:
  // `library` is a path or a file name. Without one it takes the first of the usual names that loads.
  explicit Blas(const std::string& library);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& version() const { return version_; }

  // Both operands are dense and row-major.
  void gemm(const float* left, const float* right, int depth, Matrix output, Write write) const;

 private:
  using Sgemm = void(int, int, int, int, int, int, float, const float*, int, const float*, int, float, float*, int);

  Sgemm* sgemm_ = nullptr;
  std::string name_ = "BLAS";
  std::string version_;
};

}  // namespace nmt::kernels::cpu

#pragma once

#include <cublas_v2.h>

#include <string>

#include "kernels/backend.h"
#include "kernels/cuda/gpu.h"

namespace nmt::kernels::cuda {

// cuBLAS's GEMM on row-major matrices, in the GPU's stream.
class Cublas {
 public:
  Cublas(Gpu& gpu, Precision precision);

  [[nodiscard]] bool is_bf16() const { return precision_ == Precision::bf16; }
  [[nodiscard]] std::string version() const;
  // Measures the FLOP/s of large square GEMMs.
  [[nodiscard]] double measure_peak();

  // c = a . b, each as its orientation says. `c` is fp32, and so are the operands unless the precision is bf16. The
  // depth is that of `a`, so `b` may be larger than the GEMM in both directions.
  void gemm(Matrix a, Orientation a_orientation, Matrix b, Orientation b_orientation, Matrix c, Write write);

 private:
  Gpu& gpu_;
  Precision precision_;
  DeviceBuffer workspace_;
  Owned<cublasHandle_t, cublasDestroy> handle_;
};

}  // namespace nmt::kernels::cuda

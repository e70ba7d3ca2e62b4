#pragma once

#include <cstddef>

// Eigen picks its instructions when it is compiled, so eigen_gemm.cc is compiled once for each instruction set, with
// Eigen's namespace renamed. Operands are dense and row-major.
namespace nmt::kernels::cpu {

struct EigenGemm {
  const float* left;
  const float* right;
  float* output;
  int rows;
  int depth;
  int cols;
  std::ptrdiff_t output_pitch;
  bool adds;
};

void eigen_baseline(const EigenGemm& problem);
void eigen_avx2(const EigenGemm& problem);
void eigen_avx512(const EigenGemm& problem);

}  // namespace nmt::kernels::cpu

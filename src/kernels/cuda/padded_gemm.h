#pragma once

#include "kernels/cuda/cublas.h"

namespace nmt::kernels::cuda {

// The back end's GEMMs. In fp32 and tf32 they go straight to cuBLAS. In bf16 they read the operands' bf16 copies, and
// run at the padded sizes of shapes.h. An operand without a copy is converted first, and a result without room for the
// padding goes through a buffer.
class PaddedGemm {
 public:
  PaddedGemm(Gpu& gpu, Cublas& cublas) : gpu_(gpu), cublas_(cublas) {}

  [[nodiscard]] bool is_bf16() const { return cublas_.is_bf16(); }

  // Preparing takes no memory for conversions, since the model gives each of its operands a copy.
  void prepare(const Weight& weight, Purpose purpose);
  void prepare(WeightPair weights);

  // These mean what Backend's do. In bf16, `input` and `left` may also be bf16 matrices, extended with zeros to their
  // padded width.
  void gemm(Matrix input, const Weight& weight, Orientation orientation, Matrix output, Write write);
  void weight_gradient(Matrix left, Matrix right, Matrix output, Write write);

  // Each returns false, having done nothing, unless the pair of activations lies so that one GEMM can take it.
  bool gemm_joined(MatrixPair inputs, WeightPair weights, Matrix output, Write write);
  bool gemm_split(Matrix input, WeightPair weights, MatrixPair outputs);

 private:
  // Returns the matrix in bf16 at its padded width.
  Matrix operand(Matrix source, DeviceBuffer& memory);
  void padded_gemm(Matrix a, Orientation a_orientation, Matrix b, Orientation b_orientation, Matrix output,
                   Write write);

  Gpu& gpu_;
  Cublas& cublas_;
  DeviceBuffer left_{gpu_};
  DeviceBuffer right_{gpu_};
  DeviceBuffer result_{gpu_};
};

}  // namespace nmt::kernels::cuda

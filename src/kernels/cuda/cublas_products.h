#pragma once

#include <cublas_v2.h>

#include <map>
#include <tuple>

#include "kernels/backend.h"
#include "kernels/cuda/gpu.h"
#include "kernels/cuda/shapes.h"

namespace nmt::kernels::cuda {

// Matrix products through cuBLAS. In bf16, operands are first converted into dense copies whose rows run along the
// depth and are extended with zeros. The weights' copies last until they change.
class CublasProducts {
 public:
  CublasProducts(Gpu& gpu, Precision precision);

  [[nodiscard]] bool is_bf16() const { return precision_ == Precision::bf16; }

  [[nodiscard]] std::string version() const;
  // Operations per second on large square operands that need no conversion.
  [[nodiscard]] double measure_peak();

  // `left_converted`: the wide operand of the backward products will come as bf16 already.
  void prepare(Matrix weight, int rows, Purpose purpose, bool left_converted = false);

  // In bf16, `input` and `left` may be bf16 already, extended with zeros both ways to a multiple of kBf16Multiple, and
  // the columns of `multiply`'s output may be extended likewise.
  void multiply(Matrix input, Matrix weight, Orientation orientation, Matrix output, Write write);
  void sum_outer_products(Matrix left, Matrix right, Matrix output, Write write);

  void weights_changed() { stale_ = true; }
  // For one weight that a kernel has rewritten. It may have fewer rows than it was prepared with.
  void weight_rewritten(Matrix weight);
  // Call it before a graph runs or is recorded: the graph would skip or repeat the conversion.
  void refresh_weights();
  void memory_released(const std::byte* data, std::size_t bytes);

 private:
  struct WeightCopy {
    explicit WeightCopy(Gpu& gpu) : memory(gpu) {}

    DeviceBuffer memory;
    Matrix weight;
    Matrix copy;  // [the product's columns, depth]
  };
  using WeightKey = std::tuple<const std::byte*, int, Orientation>;

  Matrix weight_copy(Matrix weight, Orientation orientation);
  Matrix converted(Matrix source, Orientation orientation, DeviceBuffer& memory);
  void gemm(Matrix a, Orientation a_orientation, Matrix b, Orientation b_orientation, Matrix c, Write write);

  Gpu& gpu_;
  Precision precision_;
  DeviceBuffer workspace_;
  Owned<cublasHandle_t, cublasDestroy> handle_;
  DeviceBuffer left_;
  DeviceBuffer right_;
  std::map<WeightKey, WeightCopy> weights_;
  bool stale_ = false;
};

}  // namespace nmt::kernels::cuda

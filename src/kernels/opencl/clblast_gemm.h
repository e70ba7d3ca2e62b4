#pragma once

#include <string>

#include "kernels/backend.h"
#include "kernels/opencl/command_queue.h"

namespace nmt::kernels::opencl {

// CLBlast's GEMM on row-major matrices, in the device's queue.
class Clblast {
 public:
  // CLBlast compiles its kernels here, so that neither the wait nor a failure falls into a run.
  explicit Clblast(CommandQueue& queue);

  [[nodiscard]] static std::string version();
  // Measures the FLOP/s of large square GEMMs.
  [[nodiscard]] double measure_peak();

  void prepare(Matrix weight, int rows);
  // c = a . b, each as its orientation says. The depth must not be 0.
  void gemm(Matrix a, Orientation a_orientation, Matrix b, Orientation b_orientation, Matrix c, Write write);

 private:
  CommandQueue& queue_;
  std::size_t most_scratch_;
  gpu::DeviceBuffer scratch_;
};

}  // namespace nmt::kernels::opencl

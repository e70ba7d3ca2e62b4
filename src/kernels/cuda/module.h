#pragma once

#include <cstddef>
#include <stdexcept>

#include "kernels/backend.h"

// This is the interface between the programs and the CUDA module. It names no CUDA type.
namespace nmt::kernels {

struct CudaSettings {
  int device = 0;  // Devices count from 0.
  Precision precision = Precision::automatic;
  bool cudnn = false;
  bool graphs = true;
  // Rows whose logits exceed this many bytes go in several passes.
  std::size_t logits_budget = std::size_t{512} << 20U;
};

// The module, the driver or the device is missing or cannot do what was asked. The CPU still could.
class GpuUnavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct CudaModule {
  const char* interface_hash;  // The hash is of the headers that the module was built with, and must stay first.
  int (*count_devices)();
  std::unique_ptr<Backend> (*make_backend)(const CudaSettings&);
};

}  // namespace nmt::kernels

// The module's one exported symbol.
extern "C" __attribute__((visibility("default"))) const nmt::kernels::CudaModule* nmt_cuda_module();

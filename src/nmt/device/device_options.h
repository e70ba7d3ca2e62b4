#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/backend.h"
#include "kernels/cpu/gemm_library.h"
#include "nmt/device/thread_count.h"

namespace nmt {

class OptionTable;

enum class BackendKind : std::uint8_t { cpu, reference, opencl };
enum class Cudnn : std::uint8_t { none, rnn };

// What a kind of device can do. Unlike a back end's traits, these are known before any device is opened.
struct DeviceTraits {
  const char* name;               // Messages use it, as in "for the CPU".
  bool has_own_memory = false;    // The model takes none of the host's.
  bool uses_threads = false;      // -threads and -gemm apply.
  bool launches_kernels = false;  // A time step costs the same however few rows it has, and a large GEMM is cheap.
  bool has_cuda_options = false;  // -cudnn and -cuda_graphs apply.
  bool sparse_gradient = false;
  std::vector<kernels::Precision> precisions;

  [[nodiscard]] bool has(kernels::Precision precision) const;
};

// These options say where and how any of the programs computes.
struct DeviceOptions {
  kernels::Precision precision = kernels::Precision::automatic;
  BackendKind backend = BackendKind::cpu;
  int threads = 0;
  kernels::GemmLibrary gemm = kernels::GemmLibrary::automatic;
  std::string blas_library;
  int gpuid = 0;
  bool fallback_to_cpu = false;
  Cudnn cudnn = Cudnn::none;
  bool cuda_graphs = true;
  Sharing sharing;

  [[nodiscard]] const DeviceTraits& traits() const;
  // Returns the flags that pick the device, for messages.
  [[nodiscard]] std::string flags() const;
};

// With `gpuids`, -gpuid is a list that goes there, and the caller picks this process's.
void declare(OptionTable& table, DeviceOptions& options, std::vector<int>* gpuids = nullptr);

// Throws if the options ask for something that their back end lacks.
void check_device(const DeviceOptions& options);
// Gives the table a warning for each of these options that would have no effect.
void warn_of_idle_options(const DeviceOptions& options, OptionTable& table);

[[nodiscard]] const char* name_of(kernels::Precision precision);

}  // namespace nmt

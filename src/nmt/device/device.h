#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/cpu/gemm_library.h"
#include "kernels/planner.h"
#include "nmt/base/log.h"
#include "nmt/device/thread_count.h"

namespace nmt {

class OptionTable;

enum class BackendKind : std::uint8_t { cpu, reference };
enum class Cudnn : std::uint8_t { none, rnn };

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
};

// With `gpuids`, -gpuid is a list that goes there, and the caller picks this process's.
void declare(OptionTable& table, DeviceOptions& options, std::vector<int>* gpuids = nullptr);

// Throws if the options ask for something that their back end lacks.
void check_device(const DeviceOptions& options);
// Gives the table a warning for each of these options that would have no effect.
void warn_of_idle_options(const DeviceOptions& options, bool on_gpu, OptionTable& table);

// Whether the other options ask for a back end that is fast in int8 on any processor.
[[nodiscard]] bool may_default_to_int8(const DeviceOptions& options);
// On the CPU, replaces -precision auto with the fastest precision for training a model of so many hidden units, or
// without them with the faster of fp32 and bf16. Returns whether it did.
bool choose_training_precision(DeviceOptions& options, std::optional<int> units);
[[nodiscard]] const char* name_of(kernels::Precision precision);

// Does what -fallback_to_cpu asks ahead of opening the back end, so that the table's options name the device that is
// used. The table is bound to the options, and gets the warning.
void settle_fallback(DeviceOptions& options, OptionTable& table);
// If it falls back to the CPU, it changes the options to say so.
[[nodiscard]] std::unique_ptr<kernels::Backend> open_backend(DeviceOptions& options, Log& log);

// Opens a planner that stands in for the options' back end, even where that could not run.
[[nodiscard]] std::unique_ptr<kernels::Planner> open_planner(const DeviceOptions& options);

// Returns the number of threads that the options would give the CPU.
[[nodiscard]] int thread_count_of(const DeviceOptions& options);
// Counts the GPUs that the driver finds. If there is none, it throws an Error that says why.
[[nodiscard]] int count_gpus();

// Returns a line for each back end that says what it is, or why it cannot run here.
[[nodiscard]] std::string describe_backends();

}  // namespace nmt

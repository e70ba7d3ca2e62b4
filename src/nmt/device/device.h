#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/planner.h"
#include "nmt/base/log.h"
#include "nmt/device/device_options.h"

namespace nmt {

// Whether the other options ask for a back end that is fast in int8 on any processor.
[[nodiscard]] bool may_default_to_int8(const DeviceOptions& options);
// On the CPU, replaces -precision auto with the fastest precision for training a model of so many hidden units, or
// without them with the faster of fp32 and bf16. Returns whether it did.
bool choose_training_precision(DeviceOptions& options, std::optional<int> units);

// Does what -fallback_to_cpu asks ahead of opening the back end, so that the table's options name the device that is
// used. The table is bound to the options, and gets the warning.
void settle_fallback(DeviceOptions& options, OptionTable& table);
// If it falls back to the CPU, it changes the options to say so.
[[nodiscard]] std::unique_ptr<kernels::Backend> open_backend(DeviceOptions& options, Log& log);

// Opens a planner that stands in for the options' back end, even where that could not run.
[[nodiscard]] std::unique_ptr<kernels::Planner> open_planner(const DeviceOptions& options);

// Returns the number of threads that the options would give the CPU.
[[nodiscard]] int thread_count_of(const DeviceOptions& options);
// Returns the options that pick each GPU: those of CUDA, or else those of OpenCL. If there is none, it throws an Error
// that says why.
[[nodiscard]] std::vector<DeviceOptions> find_gpus();

// Returns a line for each back end that says what it is, or why it cannot run here.
[[nodiscard]] std::string describe_backends();

}  // namespace nmt

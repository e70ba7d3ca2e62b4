#pragma once

#include <vector>

#include "kernels/opencl/device/state.h"
#include "kernels/opencl/device_value.h"

namespace nmt::kernels::opencl {

// Backend::update and its counters. A kernel cannot follow a table of buffers, so each parameter takes two launches.
class Updater {
 public:
  explicit Updater(CommandQueue& queue) : queue_(queue), state_(queue), squares_(queue) {}

  void update(const std::vector<ParameterUpdate>& parameters, const UpdateRule& rule);
  [[nodiscard]] UpdateCounters counters();
  void set_counters(const UpdateCounters& counters);
  // Returns a row of partial sums.
  Matrix sum_squares(const std::vector<ParameterUpdate>& parameters);

 private:
  CommandQueue& queue_;
  DeviceValue<DeviceUpdate> state_;
  gpu::DeviceBuffer squares_;
};

}  // namespace nmt::kernels::opencl

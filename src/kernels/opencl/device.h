#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "kernels/gpu/module.h"
#include "kernels/opencl/check.h"

namespace nmt::kernels::opencl {

// Lists the devices of all platforms. It throws DeviceUnavailable if there is none.
[[nodiscard]] std::vector<ListedDevice> list_devices();

// A device with its limits and our kernels. All back ends on it share one, which lasts as long as the process, since
// CLBlast keeps its own kernels for each context that it has seen.
struct Device {
  Device(cl::Device device, std::string listed_name);

  // See ModuleSettings::device.
  [[nodiscard]] static Device& open(std::optional<int> index);

  cl::Device handle;
  std::string name;  // It begins "OpenCL CPU" or "OpenCL GPU", which is how a report tells them apart.
  cl::Context context;
  int most_work_items;  // A work group has at most this many in any direction.
  int group_size = 0;   // Every kernel of ours has work groups of this size, which is a power of two.
  int strip_size = 0;   // See device/reductions.cl.
  bool is_unified;      // The device's memory is the host's.
  std::size_t memory_bytes;
  std::size_t largest_buffer;
  std::atomic<std::size_t> used_bytes = 0;
  cl::Program program;
};

// The device's compiler refused our kernels or CLBlast's.
[[nodiscard]] DeviceUnavailable build_failure(const Device& device, const std::string& details);

}  // namespace nmt::kernels::opencl

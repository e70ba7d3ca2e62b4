#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/backend.h"

// This is the interface between the programs and a back end's module. It names no type of CUDA or OpenCL.
namespace nmt::kernels {

struct ModuleSettings {
  std::optional<int>
      device;  // Devices count from 0. Without one, a module takes its first GPU, or else its first device.
  Precision precision = Precision::automatic;
  bool cudnn = false;
  bool graphs = true;
  // Rows whose logits exceed this many bytes go in several passes.
  std::size_t logits_budget = std::size_t{512} << 20U;
};

// The module, the driver or the device is missing or cannot do what was asked. The CPU still could.
class DeviceUnavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ListedDevice {
  std::string name;
  bool is_gpu = true;
};

struct DeviceModule {
  const char* interface_hash;  // The hash is of the headers that the module was built with, and must stay first.
  std::vector<ListedDevice> (*list_devices)();  // This opens no device, and throws DeviceUnavailable if there is none.
  std::unique_ptr<Backend> (*make_backend)(const ModuleSettings&);
};

}  // namespace nmt::kernels

// A module's one exported symbol.
extern "C" __attribute__((visibility("default"))) const nmt::kernels::DeviceModule* nmt_device_module();

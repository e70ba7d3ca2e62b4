#include "kernels/opencl/device.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <map>
#include <mutex>
#include <utility>

#include "kernels/opencl/host_process.h"
#include "kernels/opencl/program.h"

namespace nmt::kernels::opencl {
namespace {

constexpr const char* kDrivers =
    "Install the GPU maker's OpenCL driver, such as AMD's ROCm, or intel-opencl-icd or mesa-opencl-icd on Debian. "
    "pocl-opencl-icd runs on the CPU";

std::vector<cl::Device> all_devices() {
  refuse_forked_child();
  const KeptSignals kept;
  std::vector<cl::Platform> platforms;
  if (cl::Platform::get(&platforms) != CL_SUCCESS || platforms.empty())
    throw DeviceUnavailable(std::string("no OpenCL driver is installed. ") + kDrivers);
  std::vector<cl::Device> all;
  for (const cl::Platform& platform : platforms) {
    // A driver whose hardware is absent fails here, which must not hide the others' devices.
    if (std::vector<cl::Device> own; platform.getDevices(CL_DEVICE_TYPE_ALL, &own) == CL_SUCCESS)
      all.insert(all.end(), own.begin(), own.end());
  }
  if (!all.empty()) return all;
  throw DeviceUnavailable(
      std::string("the OpenCL drivers find no device. A GPU may need its user in the group 'render'. ") + kDrivers);
}

// A simulator claims every type, and Mesa's llvmpipe may be set up to claim a GPU's.
ListedDevice listed(const cl::Device& device, int index) {
  const cl_device_type type = device.getInfo<CL_DEVICE_TYPE>();
  const std::string name = device.getInfo<CL_DEVICE_NAME>();
  const bool is_cpu = (type & CL_DEVICE_TYPE_CPU) != 0 || name.starts_with("llvmpipe");
  const bool is_gpu = !is_cpu && (type & CL_DEVICE_TYPE_GPU) != 0;
  const char* kind = is_cpu ? "OpenCL CPU " : is_gpu ? "OpenCL GPU " : "OpenCL accelerator ";
  return {kind + std::to_string(index + 1) + " (" + name + ")", is_gpu};
}

int most_work_items_of(const cl::Device& device) {
  const std::vector<std::size_t> sides = device.getInfo<CL_DEVICE_MAX_WORK_ITEM_SIZES>();
  return static_cast<int>(std::min({device.getInfo<CL_DEVICE_MAX_WORK_GROUP_SIZE>(), sides.at(0), sides.at(1)}));
}

// With small groups, even one time step spreads over many compute units.
int group_size_for(const cl::Device& device) {
  constexpr std::size_t kUsualSize = 128;
  constexpr std::size_t kLocalBytesPerItem = 16;  // The top-k takes most, for a float and a key.
  return static_cast<int>(
      std::bit_floor(std::min<std::size_t>({kUsualSize, static_cast<std::size_t>(most_work_items_of(device)),
                                            device.getInfo<CL_DEVICE_LOCAL_MEM_SIZE>() / kLocalBytesPerItem})));
}

// A kernel that needs many registers may have a lower limit than its device.
bool fits_its_kernels(Device& device) {
  std::vector<cl::Kernel> kernels;
  check(device.program.createKernels(&kernels), "load the kernels");
  return std::ranges::all_of(kernels, [&](const cl::Kernel& kernel) {
    return std::cmp_greater_equal(kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(device.handle), device.group_size);
  });
}

bool has_unified_memory(const cl::Device& device) {
  cl_bool is_unified = CL_FALSE;
  device.getInfo(CL_DEVICE_HOST_UNIFIED_MEMORY, &is_unified);
  return is_unified == CL_TRUE;
}

}  // namespace

std::vector<ListedDevice> list_devices() {
  std::vector<ListedDevice> devices;
  for (const cl::Device& device : all_devices()) devices.push_back(listed(device, static_cast<int>(devices.size())));
  return devices;
}

Device::Device(cl::Device device, std::string listed_name)
    : handle(std::move(device)),
      name(std::move(listed_name)),
      most_work_items(most_work_items_of(handle)),
      is_unified(has_unified_memory(handle)),
      memory_bytes(handle.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>()),
      // Our kernels and CLBlast's count a buffer's values in an int.
      largest_buffer(std::min<std::size_t>(handle.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
                                           sizeof(float) * std::numeric_limits<int>::max())) {
  cl_int status = CL_SUCCESS;
  context = cl::Context(handle, nullptr, nullptr, nullptr, &status);
  if (status != CL_SUCCESS) throw DeviceUnavailable(name + " cannot be opened (error " + std::to_string(status) + ")");
  for (group_size = group_size_for(handle);; group_size /= 2) {
    strip_size = std::min(group_size, 32);
    program = load_program(*this);
    if (group_size == 1 || fits_its_kernels(*this)) return;
  }
}

Device& Device::open(std::optional<int> index) {
  static std::mutex mutex;
  // The devices are never destroyed, since at exit their driver may have shut down already.
  static auto& opened = *new std::map<int, Device>;
  const std::scoped_lock lock(mutex);
  const std::vector<ListedDevice> devices = list_devices();
  const auto gpu = std::ranges::find_if(devices, &ListedDevice::is_gpu);
  const int chosen = index.value_or(gpu == devices.end() ? 0 : static_cast<int>(gpu - devices.begin()));
  if (chosen >= std::ssize(devices)) {
    throw DeviceUnavailable("there is no OpenCL device " + std::to_string(chosen + 1) + ": the drivers find " +
                            std::to_string(devices.size()) + ", which -version lists");
  }
  return opened.try_emplace(chosen, all_devices().at(chosen), devices[chosen].name).first->second;
}

DeviceUnavailable build_failure(const Device& device, const std::string& details) {
  return DeviceUnavailable{"the kernels do not build for " + device.name +
                           ". Install a newer driver, with a compiler for OpenCL C 1.2, or pick another device with "
                           "-gpuid. " +
                           details};
}

}  // namespace nmt::kernels::opencl

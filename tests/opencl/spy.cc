// A library that is preloaded between the programs and the OpenCL loader, where it sees CLBlast's calls too.
//
//   NMT_SPY_COUNTS          a file for the counts of commands, waits and buffers
//   NMT_SPY_TIMES           adds the nanoseconds that the device spends in CLBlast's kernels and in ours
//   NMT_SPY_SKIP_KERNELS    counts the launches and runs none, on buffers of zeros
//   NMT_SPY_POISON          fills new buffers with NaNs, so that reading what was never written fails a comparison
//   NMT_SPY_LARGEST_BUFFER  the device's limit on a buffer, in bytes
//   NMT_SPY_MEMORY          the device's memory, in bytes
//   NMT_SPY_KERNEL_LIMIT    each kernel's limit on its work group
//   NMT_SPY_UNTIMED_MARKERS refuses to tell a marker's times
//   NMT_SPY_GPU             makes the device with this number, counted from 1, claim to be a GPU

#include <CL/cl.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace {

struct Counts : std::map<std::string, std::size_t> {
  ~Counts() {
    const char* path = std::getenv("NMT_SPY_COUNTS");
    std::ofstream file(path != nullptr ? path : "/dev/null");
    for (const auto& [name, count] : *this) file << name << ' ' << count << '\n';
  }
} counts;

struct Buffer {
  std::size_t bytes;
  int owners;
};
std::map<cl_mem, Buffer> buffers;

std::vector<std::pair<cl_event, bool>> timed;  // The flag is set for a kernel of CLBlast's.

#define REAL(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

bool skips_kernels() { return std::getenv("NMT_SPY_SKIP_KERNELS") != nullptr; }

std::size_t kernel_limit() {
  const char* limit = std::getenv("NMT_SPY_KERNEL_LIMIT");
  return limit != nullptr ? std::atol(limit) : SIZE_MAX;
}

void read_times() {
  for (const auto& [event, is_clblast] : std::exchange(timed, {})) {
    cl_ulong start = 0;
    cl_ulong end = 0;
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof(start), &start, nullptr);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(end), &end, nullptr);
    counts[is_clblast ? "clblast_nanoseconds" : "own_nanoseconds"] += end - start;
    clReleaseEvent(event);
  }
}

}  // namespace

// NOLINTBEGIN(*-identifier-naming, *-inconsistent-declaration-parameter-name): these are OpenCL's functions

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                              const size_t* global, const size_t* local, cl_uint waits, const cl_event* events,
                              cl_event* event) {
  ++counts["launches"];
  if (local != nullptr && local[0] > kernel_limit()) return CL_INVALID_WORK_GROUP_SIZE;
  if (skips_kernels()) return clEnqueueMarkerWithWaitList(queue, waits, events, event);
  cl_event own = nullptr;
  const bool times = std::getenv("NMT_SPY_TIMES") != nullptr;
  if (times && event == nullptr) event = &own;
  const cl_int status =
      REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, waits, events, event);
  if (!times || status != CL_SUCCESS) return status;
  if (event != &own) clRetainEvent(*event);
  std::array<char, 64> name{};
  clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, name.size(), name.data(), nullptr);
  timed.emplace_back(*event, std::isupper(name[0]) != 0);  // CLBlast's names begin with a capital.
  return status;
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                            const void* host, cl_uint waits, const cl_event* events, cl_event* event) {
  ++counts[blocks == CL_TRUE ? "waits" : "uploads"];
  return REAL(clEnqueueWriteBuffer)(queue, buffer, blocks, offset, size, host, waits, events, event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                           void* host, cl_uint waits, const cl_event* events, cl_event* event) {
  ++counts["downloads"];
  return REAL(clEnqueueReadBuffer)(queue, buffer, blocks, offset, size, host, waits, events, event);
}

cl_int clFinish(cl_command_queue queue) {
  ++counts["waits"];
  const cl_int status = REAL(clFinish)(queue);
  read_times();
  return status;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  ++counts["allocations"];
  counts["bytes"] += size;
  counts["peak_bytes"] = std::max(counts["peak_bytes"], counts["bytes"]);
  const bool poisons = std::getenv("NMT_SPY_POISON") != nullptr;
  std::vector<unsigned char> contents(poisons || skips_kernels() ? size : 0, poisons ? 0xFF : 0);
  if (!contents.empty()) {
    flags |= CL_MEM_COPY_HOST_PTR;
    host = contents.data();
  }
  cl_mem buffer = REAL(clCreateBuffer)(context, flags, size, host, status);
  buffers[buffer] = {size, 1};
  return buffer;
}

cl_int clRetainMemObject(cl_mem buffer) {
  ++buffers[buffer].owners;
  return REAL(clRetainMemObject)(buffer);
}

cl_int clReleaseMemObject(cl_mem buffer) {
  if (--buffers[buffer].owners == 0) counts["bytes"] -= buffers[buffer].bytes;
  return REAL(clReleaseMemObject)(buffer);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* needed) {
  static std::vector<cl_device_id> seen;
  const cl_int status = REAL(clGetDeviceInfo)(device, name, size, value, needed);
  if (value == nullptr) return status;
  if (const char* bytes = std::getenv("NMT_SPY_LARGEST_BUFFER");
      bytes != nullptr && name == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
    *static_cast<cl_ulong*>(value) = std::atol(bytes);
  if (const char* bytes = std::getenv("NMT_SPY_MEMORY"); bytes != nullptr && name == CL_DEVICE_GLOBAL_MEM_SIZE)
    *static_cast<cl_ulong*>(value) = std::atol(bytes);
  if (const char* number = std::getenv("NMT_SPY_GPU"); number != nullptr && name == CL_DEVICE_TYPE) {
    if (std::ranges::count(seen, device) == 0) seen.push_back(device);
    if (std::ranges::find(seen, device) - seen.begin() + 1 == std::atoi(number))
      *static_cast<cl_device_type*>(value) = CL_DEVICE_TYPE_GPU;
  }
  return status;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t size,
                                void* value, size_t* needed) {
  const cl_int status = REAL(clGetKernelWorkGroupInfo)(kernel, device, name, size, value, needed);
  if (value != nullptr && name == CL_KERNEL_WORK_GROUP_SIZE)
    *static_cast<size_t*>(value) = std::min(*static_cast<size_t*>(value), kernel_limit());
  return status;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t size, void* value, size_t* needed) {
  cl_command_type type = 0;
  clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof(type), &type, nullptr);
  if (type == CL_COMMAND_MARKER && std::getenv("NMT_SPY_UNTIMED_MARKERS") != nullptr)
    return CL_PROFILING_INFO_NOT_AVAILABLE;
  return REAL(clGetEventProfilingInfo)(event, name, size, value, needed);
}

// NOLINTEND(*-identifier-naming, *-inconsistent-declaration-parameter-name)

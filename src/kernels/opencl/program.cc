#include "kernels/opencl/program.h"

#include <unistd.h>
#include <xxhash.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "kernels/opencl/kernel_source.h"

namespace nmt::kernels::opencl {
namespace {

using Binary = std::vector<unsigned char>;

std::string hash_of(const auto& bytes) { return std::to_string(XXH3_64bits(bytes.data(), bytes.size())); }

// The path is empty for a user without a home.
std::filesystem::path cache_path(const Device& device, const std::string& options) {
  const std::string key = device.handle.getInfo<CL_DEVICE_NAME>() + device.handle.getInfo<CL_DEVICE_VERSION>() +
                          device.handle.getInfo<CL_DRIVER_VERSION>() + options + kKernelSource;
  for (const auto& [variable, folder] : {std::pair("XDG_CACHE_HOME", "nmt"), std::pair("HOME", ".cache/nmt")}) {
    if (const char* root = std::getenv(variable); root != nullptr && *root == '/')
      return std::filesystem::path(root) / folder / ("opencl-" + hash_of(key));
  }
  return {};
}

// A file's first line is the hash of the rest, since a driver may crash on a binary that was cut short.
Binary read_cached(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string hash;
  if (!std::getline(file, hash)) return {};
  const Binary binary(std::istreambuf_iterator<char>(file), {});
  return hash == hash_of(binary) ? binary : Binary();
}

// A cache that cannot be written costs only time.
void write_cached(const std::filesystem::path& path, const cl::Program& program) {
  std::error_code ignored;
  std::filesystem::create_directories(path.parent_path(), ignored);
  const std::string partial = path.string() + '.' + std::to_string(getpid());
  if (std::ofstream file(partial, std::ios::binary); file) {
    for (const Binary& binary : program.getInfo<CL_PROGRAM_BINARIES>()) {
      file << hash_of(binary) << '\n';
      file.write(reinterpret_cast<const char*>(binary.data()), std::ssize(binary));
    }
  }
  std::filesystem::rename(partial, path, ignored);
}

}  // namespace

cl::Program load_program(const Device& device) {
  const std::string options = "-cl-std=CL1.2 -DGROUP_SIZE=" + std::to_string(device.group_size) +
                              " -DSTRIP_SIZE=" + std::to_string(device.strip_size);
  const std::filesystem::path path = cache_path(device, options);
  if (const Binary binary = read_cached(path); !binary.empty()) {
    cl::Program cached(device.context, {device.handle}, {binary});
    if (cached() != nullptr && cached.build(device.handle, options.c_str()) == CL_SUCCESS) return cached;
  }
  cl::Program program = checked(
      "read the kernels", [&](cl_int* status) { return cl::Program(device.context, kKernelSource, false, status); });
  if (const cl_int status = program.build(device.handle, options.c_str()); status != CL_SUCCESS) {
    constexpr std::size_t kLongestLog = 1000;
    throw build_failure(device, "The compiler gives error " + std::to_string(status) + ": " +
                                    program.getBuildInfo<CL_PROGRAM_BUILD_LOG>(device.handle).substr(0, kLongestLog));
  }
  if (!path.empty()) write_cached(path, program);
  return program;
}

}  // namespace nmt::kernels::opencl

#include "kernels/gpu/loader.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "kernels/install_prefix.h"
#include "kernels/interface_hash.h"

namespace nmt::kernels {
namespace {

namespace fs = std::filesystem;

struct ModuleFile {
  const char* name;
  const char* variable;
  const char* path;
  const char* build_command;
  const char* libraries;
};

constexpr ModuleFile kCudaModule{"CUDA", "NMT_CUDA_MODULE", "lib/libnmt-cuda.so", "'make gpu'", "NVIDIA's libraries"};
constexpr ModuleFile kOpenClModule{"OpenCL", "NMT_OPENCL_MODULE", "lib/libnmt-opencl.so", "'make opencl'",
                                   "CLBlast and an OpenCL loader (on Debian, libclblast1)"};

fs::path module_path(const ModuleFile& file) {
  if (const char* path = std::getenv(file.variable); path != nullptr && *path != '\0') return fs::absolute(path);
  return install_prefix() / file.path;
}

}  // namespace

// A module is never unloaded, since its runtime leaves exit handlers in it.
const DeviceModule& load_module(Api api) {
  const ModuleFile& file = api == Api::cuda ? kCudaModule : kOpenClModule;
  const std::string path = module_path(file);
  const std::string subject = std::string("the ") + file.name + " module ";
  if (!fs::exists(path)) throw DeviceUnavailable(subject + path + " is missing. Build it with " + file.build_command);
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw DeviceUnavailable(subject + "cannot be loaded (" + dlerror() + "). " + file.libraries +
                            " must be installed, or on LD_LIBRARY_PATH");
  }
  const auto entry = reinterpret_cast<decltype(&nmt_device_module)>(dlsym(library, "nmt_device_module"));
  if (entry == nullptr || std::string(entry()->interface_hash) != NMT_INTERFACE_HASH)
    throw DeviceUnavailable(subject + path + " was not built with this program. Run " + file.build_command + " again");
  return *entry();
}

}  // namespace nmt::kernels

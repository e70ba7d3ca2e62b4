#include "kernels/cuda/loader.h"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "kernels/install_prefix.h"
#include "kernels/interface_hash.h"

namespace nmt::kernels {
namespace {

namespace fs = std::filesystem;

fs::path module_path() {
  if (const char* path = std::getenv("NMT_CUDA_MODULE"); path != nullptr && *path != '\0') return fs::absolute(path);
  return install_prefix() / "lib/libnmt-cuda.so";
}

// The module is never unloaded: the CUDA runtime leaves exit handlers in it.
const CudaModule& load_module() {
  const std::string path = module_path();
  if (!fs::exists(path)) throw GpuUnavailable("the CUDA module " + path + " is missing. Build it with 'make gpu'");
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw GpuUnavailable("the CUDA module cannot be loaded (" + std::string(dlerror()) +
                         "). NVIDIA's libraries must be installed, or on LD_LIBRARY_PATH");
  }
  const auto entry = reinterpret_cast<decltype(&nmt_cuda_module)>(dlsym(library, "nmt_cuda_module"));
  if (entry == nullptr || std::string(entry()->interface_hash) != NMT_INTERFACE_HASH) {
    throw GpuUnavailable("the CUDA module " + path + " was not built with this program. Run 'make gpu' again");
  }
  return *entry();
}

}  // namespace

int count_cuda_devices() { return load_module().count_devices(); }

std::unique_ptr<Backend> make_cuda_backend(const CudaSettings& settings) {
  return load_module().make_backend(settings);
}

}  // namespace nmt::kernels

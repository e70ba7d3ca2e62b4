#include "kernels/cuda/shared_library.h"

#include <dlfcn.h>

#include <string>

#include "kernels/gpu/module.h"

namespace nmt::kernels::cuda {

void* import_function(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  void* function = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (function == nullptr) {
    throw DeviceUnavailable(std::string(library) + " cannot be loaded (" + dlerror() +
                            "). Install it, or add its folder to LD_LIBRARY_PATH");
  }
  return function;
}

}  // namespace nmt::kernels::cuda

#include "kernels/install_prefix.h"

#include <dlfcn.h>

#include <string>

namespace nmt::kernels {

std::filesystem::path install_prefix() {
  namespace fs = std::filesystem;
  Dl_info own{};
  const fs::path file = dladdr(reinterpret_cast<void*>(&install_prefix), &own) != 0 ? own.dli_fname : "";
  const std::string name = file.filename();
  // The Python module lies in the prefix itself, which is its package.
  if (name.starts_with("_native.")) return fs::absolute(file).parent_path();
  if (name.starts_with("libnmt.so")) return fs::absolute(file).parent_path().parent_path();
  std::error_code unknown;
  return fs::read_symlink("/proc/self/exe", unknown).parent_path().parent_path();
}

}  // namespace nmt::kernels

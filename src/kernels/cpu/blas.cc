#include "kernels/cpu/blas.h"

#include <dlfcn.h>

#include <array>
#include <stdexcept>

namespace nmt::kernels::cpu {
namespace {

// The library is never unloaded, since a BLAS leaves threads and exit handlers behind.
void* open_blas(const std::string& library) {
  if (!library.empty()) {
    if (void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL)) return handle;
    throw std::runtime_error("-blas_library cannot be loaded: " + std::string(dlerror()));
  }
  for (const char* name : {"libopenblas.so.0", "libmkl_rt.so", "libmkl_rt.so.2", "libblis.so.4", "libcblas.so.3"}) {
    if (void* handle = dlopen(name, RTLD_NOW | RTLD_LOCAL)) return handle;
  }
  throw std::runtime_error("-gemm blas finds no OpenBLAS, MKL or BLIS. Install one, or name it with -blas_library");
}

template <typename Function>
Function* find_function(void* handle, const char* name) {
  return reinterpret_cast<Function*>(dlsym(handle, name));
}

}  // namespace

Blas::Blas(const std::string& library) : version_(library) {
  void* handle = open_blas(library);
  sgemm_ = find_function<Sgemm>(handle, "cblas_sgemm");
  if (sgemm_ == nullptr) throw std::runtime_error("-blas_library " + library + " has no cblas_sgemm");

  if (auto* set_threads = find_function<void(int)>(handle, "openblas_set_num_threads")) {
    set_threads(1);
    name_ = "OpenBLAS";
    if (auto* describe = find_function<const char*()>(handle, "openblas_get_config")) version_ = describe();
  } else if (auto* set_layer = find_function<int(int)>(handle, "MKL_Set_Threading_Layer")) {
    constexpr int kSequential = 1;  // Any other threading layer would bring a second OpenMP runtime.
    set_layer(kSequential);
    name_ = "MKL";
    if (auto* describe = find_function<void(char*, int)>(handle, "MKL_Get_Version_String")) {
      std::array<char, 200> text{};
      describe(text.data(), text.size() - 1);
      version_ = text.data();
    }
  } else if (auto* set_ways = find_function<void(std::int64_t)>(handle, "bli_thread_set_num_threads")) {
    set_ways(1);
    name_ = "BLIS";
  }
}

void Blas::gemm(const float* left, const float* right, int depth, Matrix output, Write write) const {
  constexpr int kRowMajor = 101;
  constexpr int kNoTranspose = 111;
  sgemm_(kRowMajor, kNoTranspose, kNoTranspose, output.rows, output.cols, depth, 1, left, depth, right, output.cols,
         write == Write::add ? 1 : 0, output.row(0), static_cast<int>(output.pitch));
}

}  // namespace nmt::kernels::cpu

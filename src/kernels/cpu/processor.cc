#include "kernels/cpu/processor.h"

#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <oneapi/dnnl/dnnl.hpp>

#include "kernels/cpu/simd/packing.h"

namespace nmt::kernels::cpu {
namespace {

// Each of oneDNN's instruction sets has the bits of those that it includes.
bool has(dnnl::cpu_isa isa) {
  const auto bits = static_cast<unsigned>(isa);
  return (static_cast<unsigned>(dnnl::get_effective_cpu_isa()) & bits) == bits;
}

}  // namespace

bool has_amx() { return has(dnnl::cpu_isa::avx512_core_amx); }

bool has_int8_dot() {
#ifdef __aarch64__
  return instruction_set() == "NEON" && (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0;
#else
  if (instruction_set() == "AVX-512") return has(dnnl::cpu_isa::avx512_core_vnni);
  return instruction_set() == "AVX2" && has(dnnl::cpu_isa::avx2_vnni);
#endif
}

bool bf16_dot_is_slow() {
#ifdef __x86_64__
  return __builtin_cpu_is("intel") && __builtin_cpu_supports("avx512fp16");
#else
  return false;
#endif
}

// A system that does not know the size reports 0, and no processor that matters has less than this.
std::size_t l2_cache_bytes() {
  static const std::size_t bytes = std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 256L << 10U);
  return bytes;
}

}  // namespace nmt::kernels::cpu

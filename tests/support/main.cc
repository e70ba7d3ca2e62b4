#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <malloc.h>

#include <cstdlib>
#include <iostream>
#include <string_view>

#include "kernels/cpu/processor.h"
#include "kernels/cpu/simd/gemm.h"
#include "kernels/cpu/simd/packing.h"

// Fresh memory holds NaNs, so that reading what was never written fails a comparison.
// NOLINTNEXTLINE(*-reserved-identifier, *-identifier-naming): the sanitizer's hook
extern "C" const char* __asan_default_options() { return "malloc_fill_byte=255:max_malloc_fill_size=67108864"; }

// NMT_TEST_ISA holds the vector kernels to one of Highway's targets. "baseline" is the oldest that was compiled.
int main(int argc, char** argv) {
  mallopt(M_PERTURB, 0x100);  // glibc fills new blocks with the complement of the low byte

  if (const char* isa = std::getenv("NMT_TEST_ISA")) {
    std::int64_t chosen = 0;
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
      if (std::string_view(isa) == "baseline" || std::string_view(isa) == hwy::TargetName(target)) chosen = target;
    }
    if (chosen == 0) {
      std::cout << "This processor does not have " << isa << '\n';
      return 77;
    }
    hwy::SetSupportedTargetsForTest(chosen);
    hwy::GetChosenTarget().Update(chosen);
  }
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();

  // Without these instructions the bf16 cases pass on an emulation, so .ci/run collects these lines and shows them.
  namespace cpu = nmt::kernels::cpu;
  std::cout << "Ran natively: " << cpu::instruction_set() << '\n';
  if (cpu::has_bf16_dot()) std::cout << "Ran natively: AVX-512 BF16\n";
  if (cpu::has_int8_dot()) std::cout << "Ran natively: " << cpu::instruction_set() << " with int8 dot products\n";
  if (cpu::has_amx()) std::cout << "Ran natively: AMX\n";
  return status;
}

#pragma once

#include <cstddef>

// What the processor offers. On x86, ONEDNN_MAX_CPU_ISA hides AMX and VNNI from the built-in kernels too.
namespace nmt::kernels::cpu {

// AMX takes the operating system's consent as well as the processor.
[[nodiscard]] bool has_amx();

// Whether the vectors in use have a dot product of bytes: AVX-512 VNNI, AVX-VNNI, or ARM's SDOT.
[[nodiscard]] bool has_int8_dot();

// From Sapphire Rapids on, Intel's vector instruction for bf16 pairs peaks at half the rate of fp32. This goes by the
// model and not by a trial, so that one machine always trains the same weights.
[[nodiscard]] bool bf16_dot_is_slow();

// Returns the size of one core's L2 cache.
[[nodiscard]] std::size_t l2_cache_bytes();

}  // namespace nmt::kernels::cpu

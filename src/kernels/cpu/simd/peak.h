#pragma once

namespace nmt::kernels::cpu {

// Runs gemm-adds on registers alone for about a tenth of a millisecond, and returns how many operations that was.
// `bf16` takes AVX-512's dot products where the processor has them.
double run_fma_loop(bool bf16);

}  // namespace nmt::kernels::cpu

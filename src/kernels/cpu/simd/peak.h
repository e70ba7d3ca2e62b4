#pragma once

namespace nmt::kernels::cpu {

// Runs FMAs on registers alone for about a tenth of a millisecond, and returns their FLOPs. `bf16` takes AVX-512's dot
// products where the processor has them.
double run_fma_loop(bool bf16);

}  // namespace nmt::kernels::cpu

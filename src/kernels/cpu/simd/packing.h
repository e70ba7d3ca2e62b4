#pragma once

#include <string>

#include "kernels/matrix.h"

// These copies pack fp32 operands for GEMMs. Like all code in this folder, they run on the calling thread, with the
// best instruction set that the processor has.
namespace nmt::kernels::cpu {

// Moves 32-bit elements, whatever they hold.
void transpose(Matrix source, Matrix destination);

// Rounds to bf16. The destination holds either bf16 or fp32, as its element size says.
void round_to_bf16(Matrix source, Matrix destination);

// Rounds to bf16 and joins rows 2i and 2i + 1 into row i of 32-bit pairs, as bf16 dot-product instructions read them.
// A last row without a partner is paired with zeros.
void pair_rows(Matrix source, Matrix destination);

[[nodiscard]] std::string instruction_set();

}  // namespace nmt::kernels::cpu

#pragma once

#include "kernels/cpu/tile_packing.h"

// These are `pack_left` and `pack_right` for int8, which quantise as they pack.
namespace nmt::kernels::cpu {

void quantize_left(TileFormat format, Operand source, int depth, std::byte* packed, const LeftPart& part);
void quantize_right(TileFormat format, Operand source, int depth, int cols, std::byte* packed);

// Rounds a weight into a matrix from Workspace::constant.
void store_int8(Matrix source, Matrix destination);

}  // namespace nmt::kernels::cpu

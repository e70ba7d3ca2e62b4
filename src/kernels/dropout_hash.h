#pragma once

#include "kernels/portable.h"

NMT_BEGIN_NAMESPACE(nmt::kernels)

NMT_CONSTANT unsigned kMixFirst = 0x85ebca6bU;
NMT_CONSTANT unsigned kMixSecond = 0xc2b2ae35U;
NMT_CONSTANT unsigned kMixStride = 0x9e3779b9U;

// The MurmurHash3 finaliser. It needs only 32-bit multiplies, which every vector unit has.
NMT_PORTABLE unsigned mix_bits(unsigned x) {
  x = (x ^ (x >> 16U)) * kMixFirst;
  x = (x ^ (x >> 13U)) * kMixSecond;
  return x ^ (x >> 16U);
}

// Dropout keeps a unit if dropout_draw(dropout_stream(row key, id), unit) >= dropout_threshold(rate).
NMT_CONSTANT int kDropoutBits = 24;

NMT_PORTABLE unsigned dropout_stream(unsigned key, unsigned id) { return mix_bits(key ^ mix_bits(id + 1)); }

NMT_PORTABLE int dropout_draw(unsigned stream, unsigned unit) {
  return mix_bits(stream + unit * kMixStride) >> (32 - kDropoutBits);
}

NMT_END_NAMESPACE

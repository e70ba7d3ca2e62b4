#pragma once

#include <cstdint>
#include <initializer_list>

#include "kernels/dropout_hash.h"

// Counter-based random numbers: a draw is a function of where it is used, so it is the same on every back end and
// thread count, and a checkpoint has no generator state to save.
namespace nmt::kernels {

// The SplitMix64 finaliser, folded over the counters.
constexpr std::uint64_t hash_counters(std::initializer_list<std::uint64_t> counters) {
  std::uint64_t x = 0;
  for (const std::uint64_t counter : counters) {
    x = (x ^ counter) + 0x9e3779b97f4a7c15U;
    x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
    x ^= x >> 31U;
  }
  return x;
}

constexpr std::int32_t dropout_threshold(double rate) { return static_cast<std::int32_t>(rate * (1 << kDropoutBits)); }

}  // namespace nmt::kernels

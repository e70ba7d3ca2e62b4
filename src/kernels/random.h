#pragma once

#include <cstdint>
#include <initializer_list>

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

// The MurmurHash3 finaliser. It needs only 32-bit multiplies, which every vector unit has.
constexpr std::uint32_t kMixFirst = 0x85ebca6bU;
constexpr std::uint32_t kMixSecond = 0xc2b2ae35U;
constexpr std::uint32_t kMixStride = 0x9e3779b9U;

constexpr std::uint32_t mix(std::uint32_t x) {
  x = (x ^ (x >> 16U)) * kMixFirst;
  x = (x ^ (x >> 13U)) * kMixSecond;
  return x ^ (x >> 16U);
}

// Dropout keeps a unit if dropout_draw(dropout_stream(row key, id), unit) >= dropout_threshold(rate).
constexpr int kDropoutBits = 24;

constexpr std::uint32_t dropout_stream(std::int32_t key, int id) {
  return mix(static_cast<std::uint32_t>(key) ^ mix(static_cast<std::uint32_t>(id) + 1));
}

constexpr std::int32_t dropout_draw(std::uint32_t stream, int unit) {
  return static_cast<std::int32_t>(mix(stream + static_cast<std::uint32_t>(unit) * kMixStride) >> (32 - kDropoutBits));
}

constexpr std::int32_t dropout_threshold(double rate) { return static_cast<std::int32_t>(rate * (1 << kDropoutBits)); }

}  // namespace nmt::kernels

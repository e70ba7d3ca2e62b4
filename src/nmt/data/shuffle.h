#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "kernels/random.h"

namespace nmt {

// std::shuffle differs between standard libraries, and a run may resume on another machine, so this is its own.
template <typename T>
void shuffle_items(std::vector<T>& items, std::uint64_t seed, std::uint64_t round) {
  for (std::uint64_t left = items.size(); left > 1; --left) {
    std::swap(items[left - 1], items[kernels::hash_counters({seed, round, left}) % left]);
  }
}

}  // namespace nmt

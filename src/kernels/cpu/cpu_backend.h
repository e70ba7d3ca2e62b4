#pragma once

#include <cstddef>
#include <memory>

#include "kernels/backend.h"

namespace nmt::kernels {

struct CpuSettings {
  int threads = 1;
  Precision precision = Precision::automatic;
  std::size_t exponentials_budget = std::size_t{160} << 20U;  // bytes that the softmax keeps for its backward pass
};

// The tuned back end: oneDNN products, Highway vector kernels and OpenMP threads.
[[nodiscard]] std::unique_ptr<Backend> make_cpu_backend(const CpuSettings& settings);

}  // namespace nmt::kernels

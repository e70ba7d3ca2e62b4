#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "kernels/cpu/gemm_library.h"
#include "kernels/planner.h"

namespace nmt::kernels {

struct CpuSettings {
  int threads = 1;
  Precision precision = Precision::automatic;
  // The softmax keeps at most this many bytes for its backward pass.
  std::size_t exponentials_budget = std::size_t{160} << 20U;
  GemmLibrary gemm = GemmLibrary::automatic;
  std::string blas_library;
};

// Makes the tuned back end, which has tiled GEMMs, Highway vector kernels and a team of threads.
[[nodiscard]] std::unique_ptr<Backend> make_cpu_backend(const CpuSettings& settings);
[[nodiscard]] std::unique_ptr<Planner> make_cpu_planner(const CpuSettings& settings);

// Whether this processor trains faster in int8 than in Precision::automatic.
[[nodiscard]] bool int8_is_faster();

}  // namespace nmt::kernels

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

// Returns the precision in which this processor trains a model of so many hidden units fastest, with the settings'
// library. It may time some GEMMs, for a small part of a second.
[[nodiscard]] Precision fastest_training_precision(CpuSettings settings, int units);
// Returns the one of fp32 and bf16 that Precision::automatic stands for.
[[nodiscard]] Precision fastest_floating_precision(const CpuSettings& settings);

}  // namespace nmt::kernels

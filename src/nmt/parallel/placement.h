#pragma once

#include "nmt/device/device.h"
#include "nmt/parallel/ranks.h"

namespace nmt {

struct ParallelOptions {
  std::vector<int> gpuids{0};
  double timeout_seconds = 600;
};

// All but -gpuid, which the device declares.
void declare(OptionTable& table, ParallelOptions& options);

// One process alone, which never starts MPI, unless a launcher started several.
[[nodiscard]] std::unique_ptr<Ranks> join_launch(double timeout_seconds);

// Gives this rank its GPU and its share of the host's cores.
void place_rank(const ParallelOptions& options, Ranks& ranks, DeviceOptions& device);

}  // namespace nmt

#pragma once

#include "nmt/base/memory_limit.h"
#include "nmt/base/ranks.h"
#include "nmt/device/device.h"

namespace nmt {

struct ParallelOptions {
  std::vector<int> gpuids{0};
  double timeout_seconds = 600;
};

// Declares every parallel option but -gpuid, which belongs to the device's options.
void declare(OptionTable& table, ParallelOptions& options);

// Joins the job if a launcher started several processes. One process alone never starts MPI. Throws if they
// cannot reach each other.
[[nodiscard]] std::unique_ptr<Ranks> join_launch(double timeout_seconds);

[[nodiscard]] Neighbours neighbours_of(Ranks& ranks);

// Gives this rank its GPU and its part of the host's cores.
void place_rank(const ParallelOptions& options, Ranks& ranks, DeviceOptions& device);

}  // namespace nmt

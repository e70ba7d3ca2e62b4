#pragma once

#include <cstdint>
#include <string>

#include "nmt/profile/memory_tree.h"
#include "nmt/train/training_data.h"

namespace nmt {

// What a run needs, as a rehearsal on a planner finds it without taking any of that memory.
struct RunPlan {
  std::string device;
  bool has_own_memory = false;
  std::int64_t parameters = 0;
  double device_bytes = 0;  // The device holds the weights, the gradients, the optimiser's state and all buffers.
  double host_bytes = 0;    // The host needs this much more than it holds now, at the peak during a save.
  double header_bytes = 0;
  double checkpoint_bytes = 0;
  MemoryTree memory;  // The device's memory is split by kind and module. The CPU's includes the rest of the process.

  // Throws if the vocabularies are too large for a checkpoint's header.
  void check_header() const;
};

[[nodiscard]] RunPlan plan_run(const TrainOptions& options, const TrainingData& data);

// Logs the plan as -dry_run shows it. `train` is an epoch's tree with its FLOPs.
void log_plan(const RunPlan& plan, const profiler::Node& train, TokenCounts tokens, Log& log);

}  // namespace nmt

#pragma once

#include <cstdint>

#include "kernels/planner.h"
#include "nmt/train/learner.h"

namespace nmt {

// Learns what a run needs by running the real model on a planner. It takes none of that memory.
class RunPlan {
 public:
  RunPlan(const TrainOptions& options, const TrainingData& data, kernels::Planner& planner);

  [[nodiscard]] std::int64_t parameters() const { return model_.parameters().all.count(); }
  // Counts the device's memory for weights, gradients, the optimiser's state and all buffers.
  [[nodiscard]] double device_bytes() const { return static_cast<double>(planner_.planned_bytes()); }
  [[nodiscard]] std::string device() const { return planner_.description(); }
  [[nodiscard]] double checkpoint_bytes() const;
  // Returns one epoch's tree, with its FLOPs and no times. A large corpus is sampled.
  [[nodiscard]] profiler::Node count_work();

 private:
  const TrainingData& data_;
  kernels::Planner& planner_;
  profiler::Profiler profiler_;
  Ranks alone_;  // As one process, it counts the work of all ranks.
  Model model_;
  Learner learner_;
};

// Logs the plan, as -dry_run shows it.
void log_plan(RunPlan& plan, const TrainingData& data, bool on_gpu, Log& log);

}  // namespace nmt

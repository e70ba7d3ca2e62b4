#pragma once

#include <cstdint>
#include <optional>

#include "kernels/planner.h"
#include "nmt/train/learner.h"
#include "nmt/train/validator.h"

namespace nmt {

// Learns what a run needs by running the real model on a planner. It takes none of that memory.
class RunPlan {
 public:
  RunPlan(const TrainOptions& options, const TrainingData& data, kernels::Planner& planner);

  [[nodiscard]] Model& model() { return model_; }
  [[nodiscard]] std::int64_t parameters() const { return model_.parameters().all.count(); }
  // Counts the device's memory for weights, gradients, the optimiser's state and all buffers.
  [[nodiscard]] double device_bytes() const { return static_cast<double>(planner_.planned_bytes()); }
  [[nodiscard]] std::string device() const { return planner_.description(); }
  // Counts what the run will take on the host beyond what it holds now, at its peak during a save.
  [[nodiscard]] double host_bytes() const;
  // Splits the device's memory by kind and module. On the CPU it includes the rest of the process.
  [[nodiscard]] MemoryTree memory() const;
  [[nodiscard]] double checkpoint_bytes() const;
  // Throws if the vocabularies are too large for a checkpoint's header.
  void check_header() const;
  // Returns one epoch's tree, with its FLOPs and no times. A large corpus is sampled.
  [[nodiscard]] profiler::Node count_work();

 private:
  [[nodiscard]] double header_bytes() const;

  const TrainOptions& options_;
  bool on_gpu_;
  const TrainingData& data_;
  kernels::Planner& planner_;
  profiler::Profiler profiler_;
  Ranks alone_;  // As one process, it counts the work of all ranks.
  Model model_;
  Learner learner_;
  std::optional<Validator> validator_;
};

// Logs the plan, as -dry_run shows it.
void log_plan(RunPlan& plan, const TrainingData& data, bool on_gpu, Log& log);

}  // namespace nmt

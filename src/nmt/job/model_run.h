#pragma once

#include <functional>

#include "nmt/train/trainer.h"

namespace nmt {

// What the training of one model needs from whoever starts it.
struct ModelRun {
  RunContext context;
  Ranks& ranks;
  kernels::Backend& backend;
  RunClaim* claim = nullptr;  // A rank without the claim saves nothing.
  // If this is set, it is told before the first update how long the run's updates will take.
  std::function<void(double seconds)> on_expected_time;
};

// Makes the job's model or loads it, and trains until a limit or a request stops it. Under -profiler_steps it only
// projects an epoch.
TrainingResult train_model(const ModelRun& run, const TrainingData& data);

// Logs what a real run would need, and what would stop it.
void dry_run(const TrainingJob& job, Ranks& ranks, Log& log);

// Opens the back end of a run's later stage, of which the first has said all that there is to say.
[[nodiscard]] std::unique_ptr<kernels::Backend> reopen_backend(DeviceOptions device);

}  // namespace nmt

#pragma once

#include "nmt/run/training_state.h"
#include "nmt/train/training_data.h"

namespace nmt {

[[nodiscard]] TrainingState initial_state(const TrainOptions& options, const TrainingData& data);

// Returns the state that the checkpoint's run goes on from. Throws if the corpus has changed.
[[nodiscard]] TrainingState resumed_state(const Checkpoint& checkpoint, const TrainOptions& options,
                                          const TrainingData& data, Log& log);

}  // namespace nmt

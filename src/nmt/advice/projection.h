#pragma once

#include "nmt/profile/recorder.h"
#include "nmt/train/learner.h"

namespace nmt {

// Times that many updates, and reports the epoch that they project, as -profiler_steps does.
void project_epoch(Learner& learner, int updates, Recorder& recorder, Log& log);

// Returns the seconds that a few updates project for an epoch. The moments and the counters are cleared afterwards, so
// call it before the first real update.
[[nodiscard]] double expected_epoch_seconds(Learner& learner);

}  // namespace nmt

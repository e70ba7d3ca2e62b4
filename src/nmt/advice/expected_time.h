#pragma once

#include "nmt/train/learner.h"

namespace nmt {

// Times a few updates at a rate of zero, and returns the seconds that they project for an epoch. It
// leaves the weights, the moments and the counters as they were, so it must come before the first real update.
[[nodiscard]] double expected_epoch_seconds(const Batches& batches, Learner& learner);

}  // namespace nmt

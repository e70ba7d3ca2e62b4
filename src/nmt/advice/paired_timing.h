#pragma once

#include "nmt/profile/record.h"
#include "nmt/train/learner.h"

namespace nmt {

// A change's epoch against the baseline's, both projected from batches that were timed in turn.
struct PairedTiming {
  EpochProfile baseline;
  EpochProfile changed;
  int pairs = 0;
  double ratio_error = 0;  // The ratio of their times is within plus or minus this, 19 times in 20.

  [[nodiscard]] double ratio() const { return changed.tree.seconds / baseline.tree.seconds; }
};

// Both trials must have `pairs` updates or more, and those are at least two.
[[nodiscard]] PairedTiming time_in_turn(Learner& baseline, Learner& changed, int pairs);

}  // namespace nmt

#include "nmt/advice/paired_timing.h"

#include <cmath>

#include "nmt/advice/timed_strata.h"
#include "nmt/base/statistics.h"

namespace nmt {

PairedTiming time_in_turn(Learner& baseline, Learner& changed, int pairs) {
  TimedStrata before(baseline, pairs);
  TimedStrata after(changed, pairs);
  for (int turn = 0; turn < pairs; ++turn) {
    before.time(turn);
    after.time(turn);
  }
  PairedTiming timing{before.epoch(), after.epoch(), pairs};

  // The error is the standard error of a ratio estimator.
  std::vector<double> residuals(pairs);
  for (int turn = 0; turn < pairs; ++turn)
    residuals[turn] = after.projected_seconds(turn) - timing.ratio() * before.projected_seconds(turn);
  timing.ratio_error =
      student_t95(pairs - 1) * std::sqrt(pairs) * standard_deviation(residuals) / timing.baseline.tree.seconds;
  return timing;
}

}  // namespace nmt

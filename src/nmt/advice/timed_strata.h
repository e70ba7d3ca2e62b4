#pragma once

#include <vector>

#include "nmt/profile/record.h"
#include "nmt/train/learner.h"

namespace nmt {

// Batches of similar size, and the one that stands for them. With -accum_count, each is a whole update's group.
struct Stratum {
  int batch = 0;
  TokenCounts batch_tokens;
  int batches = 0;
  TokenCounts tokens;
};

// Cuts the batches, smallest first, into at most `count` equal strata.
[[nodiscard]] std::vector<Stratum> stratify(const Batches& batches, int count);

// Projects the whole epoch from a `train` node for each stratum's batch, with an error range from their scatter.
[[nodiscard]] EpochProfile extrapolate(const std::vector<Stratum>& strata, const std::vector<profiler::Node>& timed);

// Estimates an epoch from one update for each stratum. Every update has a rate of 0, so that the weights stay as they
// are and no estimate diverges and then skips its updates.
class TimedStrata {
 public:
  // Cuts the learner's epoch into at most `count` strata, and warms the learner up for them.
  TimedStrata(Learner& learner, int count);

  [[nodiscard]] int size() const { return static_cast<int>(strata_.size()); }
  [[nodiscard]] const Stratum& stratum(int turn) const { return strata_[index_of(turn)]; }
  // Times that turn's update, and returns its seconds. The learner's profiler, if it has one, is reset.
  double time(int turn);
  // Returns the seconds that a timed turn projects for its stratum.
  [[nodiscard]] double projected_seconds(int turn) const;
  // Projects the epoch, once every turn has been timed.
  [[nodiscard]] EpochProfile epoch() const { return extrapolate(strata_, timed_); }

 private:
  // The turns run from both ends, so that a drift in the machine's speed does not pass for an effect of size.
  [[nodiscard]] int index_of(int turn) const { return turn % 2 == 0 ? turn / 2 : size() - 1 - turn / 2; }

  Learner& learner_;
  std::vector<Stratum> strata_;
  std::vector<profiler::Node> timed_;  // [strata]
};

// Times every turn, and returns the epoch that they project.
[[nodiscard]] EpochProfile time_strata(Learner& learner, int count);

}  // namespace nmt

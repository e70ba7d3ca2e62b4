#pragma once

#include <vector>

#include "nmt/profile/recorder.h"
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

// Returns the stratum to time at that turn. They run from both ends in turn, so that a drift in the machine's speed
// does not pass for an effect of size.
[[nodiscard]] constexpr std::size_t stratum_at(std::size_t turn, std::size_t strata) {
  return turn % 2 == 0 ? turn / 2 : strata - 1 - turn / 2;
}

// Runs what the strata's batches need before they can be timed.
void warm_up_for(const std::vector<Stratum>& strata, Learner& learner, double learning_rate);

// Warms up, times -profiler_steps batches, and reports the epoch that they project.
void project_epoch(const TrainOptions& options, const TrainingData& data, Learner& learner, Recorder& recorder,
                   Log& log);

}  // namespace nmt

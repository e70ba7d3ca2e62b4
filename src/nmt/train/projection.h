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

// Warms up, times -profiler_steps batches, and reports the epoch that they project.
void project_epoch(const TrainOptions& options, const TrainingData& data, Learner& learner, Recorder& recorder,
                   Log& log);

}  // namespace nmt

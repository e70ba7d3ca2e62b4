#pragma once

#include <memory>

#include "nmt/advice/projection.h"

namespace nmt {

// A run with random weights that exists only to have its batches timed.
class Trial {
 public:
  // It cuts the corpus into batches as the options say. Throws if their back end cannot be opened.
  Trial(TrainOptions options, const TrainingData& data);
  ~Trial();
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

  [[nodiscard]] const Batches& batches() const { return data_.train; }
  [[nodiscard]] const kernels::Backend& backend() const { return *backend_; }

  // Prepares to time that many strata, and returns them.
  [[nodiscard]] std::vector<Stratum> warm_up(int strata);
  // Returns the `train` node of one update on the stratum's batch.
  [[nodiscard]] profiler::Node time(const Stratum& stratum);

 private:
  TrainOptions options_;
  TrainingData data_;
  profiler::Profiler profiler_;
  std::unique_ptr<kernels::Backend> backend_;
  Model model_;
  Ranks alone_;
  Learner learner_;
  std::int64_t updates_ = 0;
};

// Returns the data with its training pairs cut into batches as the options say, and without validation.
[[nodiscard]] TrainingData rebatched(const TrainingData& data, const TrainOptions& options);

// A change's epoch against the baseline's, both projected from batches that were timed in turn.
struct PairedTiming {
  EpochProfile baseline;
  EpochProfile changed;
  int pairs = 0;
  double ratio_error = 0;  // The ratio of their times is within plus or minus this, 19 times in 20.

  [[nodiscard]] double ratio() const { return changed.tree.seconds / baseline.tree.seconds; }
};

// Both trials must have `pairs` updates or more, and those are at least two.
[[nodiscard]] PairedTiming time_in_turn(Trial& baseline, Trial& changed, int pairs);

}  // namespace nmt

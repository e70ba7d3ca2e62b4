#pragma once

#include <optional>
#include <string>
#include "nmt/config/option_resolution.h"
#include "nmt/run/training_state.h"
#include "nmt/train/events.h"
#include "nmt/train/stop_token.h"

namespace nmt {

// Decides when a run is over. A limit follows from the run's state, and so falls on the same update in every rerun.
// Stop requests and -time_limit are not reproducible, so they may only trigger a save, and never alter the training
// state.
class StopPolicy {
 public:
  StopPolicy(const TrainingJob& job, const TrainingState& state, StopToken& token, Ranks& ranks)
      : job_(job), state_(state), token_(token), ranks_(ranks) {}

  // Takes up every rank's requests, so that all act on them at the same update. Returns whether any rank wants a save.
  [[nodiscard]] bool sync_requests(bool wants_save, profiler::Profiler* profiler);

  // Says in words which limit has been reached, if one has.
  [[nodiscard]] std::optional<std::string> limit_reached() const;
  [[nodiscard]] bool must_stop() const { return stop_code_ != 0 || out_of_time_ || limit_reached(); }
  // Returns the time to the nearest of -end_epoch, -max_steps and -time_limit, if the run has any of them.
  [[nodiscard]] std::optional<double> seconds_left(int epoch_updates, double update_seconds) const;
  // Describes the run once it must stop.
  [[nodiscard]] TrainingResult result() const;

 private:
  // Returns any limit but -max_steps that has been reached.
  [[nodiscard]] std::optional<std::string> end_reached() const;

  const TrainingJob& job_;
  const TrainingState& state_;
  StopToken& token_;
  Ranks& ranks_;
  int stop_code_ = 0;
  bool out_of_time_ = false;
};

}  // namespace nmt

#pragma once

#include <optional>
#include <string>

#include "nmt/log.h"
#include "nmt/profile/recorder.h"
#include "nmt/train/learner.h"
#include "nmt/train/progress.h"
#include "nmt/train/run_claim.h"
#include "nmt/train/training_state.h"
#include "nmt/train/validator.h"

namespace nmt {

// The loop over epochs and batches, with its validation, reports and saves.
class Trainer {
 public:
  // `stored_options` goes into each checkpoint. A rank without the claim saves nothing.
  Trainer(const TrainOptions& options, nlohmann::json stored_options, const TrainingData& data, Learner& learner,
          Recorder& recorder, Monitor& monitor, RunClaim* claim, Log& log);

  // Takes over the optimiser, the schedule and the place in the data. Throws if the corpus differs.
  void resume(const Checkpoint& checkpoint);

  // Throws Stopped after saving, if a signal ended it.
  void run();

 private:
  // Since the last log line.
  struct Interval {
    TokenCounts tokens;
    profiler::Stopwatch watch;
  };

  // What this start of the program has trained of the epoch.
  struct Covered {
    std::int64_t batches = 0;
    std::int64_t sentences = 0;
    TokenCounts tokens;
    double loss = 0;
  };

  // What reaches each rank from outside, and at its own time.
  struct Requests {
    int stop_signal = 0;
    bool out_of_time = false;
    bool save = false;
  };

  // Why the run is over, if it is.
  [[nodiscard]] std::optional<std::string> limit_reached() const;
  [[nodiscard]] bool epoch_is_done() const { return state_.iteration == data_.train.groups(); }
  [[nodiscard]] bool validation_is_due() const;

  void warm_up();
  [[nodiscard]] std::optional<std::string> interruption() const;
  [[nodiscard]] bool must_stop() const { return limit_reached() || interruption(); }
  // Takes up every rank's requests, so that all act on them at the same update.
  void agree(profiler::Profiler* profiler = nullptr);
  void run_epoch();
  void train_epoch();
  // Up to the end of the epoch, the next validation or a limit.
  void train_stretch(const std::vector<int>& order, ProgressBar& progress);
  void save_after_loss();
  void train_update(int group, Interval& interval, ProgressBar& progress);
  // Logs the interval, and throws if the run has diverged.
  void report(const Interval& interval);
  void validate();
  void log_profile(bool with_other_ranks);
  void end_epoch();
  void save(const std::string& suffix);

  const TrainOptions& options_;
  nlohmann::json stored_options_;
  const TrainingData& data_;
  Learner& learner_;
  Recorder& recorder_;
  Monitor& monitor_;
  RunClaim* claim_;
  Ranks& ranks_;
  kernels::Backend& backend_;
  Log& log_;
  profiler::Profiler* profiler_;
  TrainingState state_;
  Covered covered_;
  std::optional<Validator> validator_;
  std::optional<Validation> validation_;  // of the current weights
  Requests requests_;
  bool best_is_unsaved_ = false;
  bool save_is_due_ = false;
  profiler::Stopwatch since_save_;
};

}  // namespace nmt

#pragma once

#include <optional>
#include <string>

#include "nmt/log.h"
#include "nmt/profile/recorder.h"
#include "nmt/train/learner.h"
#include "nmt/train/training_state.h"

namespace nmt {

// The loop over epochs and batches, with its validation, reports and saves.
class Trainer {
 public:
  // `stored_options` goes into each checkpoint.
  Trainer(const TrainOptions& options, nlohmann::json stored_options, const TrainingData& data, Learner& learner,
          Recorder& recorder, Log& log);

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

  // Why the run is over, if it is.
  [[nodiscard]] std::optional<std::string> limit_reached() const;
  [[nodiscard]] bool must_stop() const;
  [[nodiscard]] bool out_of_steps() const { return options_.max_steps > 0 && state_.step >= options_.max_steps; }

  void rehearse();
  void run_epoch();
  void log_profile(std::optional<double> valid_perplexity);
  void train_epoch();
  // Logs the interval, and throws if the run has diverged.
  void report(const Interval& interval);
  std::optional<double> validate();
  void end_epoch(std::optional<double> perplexity);
  void save(const std::string& suffix);

  const TrainOptions& options_;
  nlohmann::json stored_options_;
  const TrainingData& data_;
  Learner& learner_;
  Recorder& recorder_;
  kernels::Backend& backend_;
  Log& log_;
  profiler::Profiler* profiler_;
  TrainingState state_;
  Covered covered_;
};

}  // namespace nmt

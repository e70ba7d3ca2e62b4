#pragma once

#include <optional>
#include <vector>
#include "nmt/profile/recorder.h"
#include "nmt/train/checkpoint_keeper.h"
#include "nmt/train/stop_policy.h"
#include "nmt/train/validator.h"

namespace nmt {

// A run shares these with the program or the library call that started it.
struct RunContext {
  const TrainingJob& job;
  Log& log;
  const Observers& observers;
  StopToken& stop;
};

// The loop over epochs and updates, with its reports and validations.
class Trainer {
 public:
  // A rank without the claim saves nothing.
  Trainer(const RunContext& run, const TrainingData& data, Learner& learner, Recorder& recorder, RunClaim* claim);

  // Takes over the checkpoint's optimiser, schedule and place in the data.
  void resume(const Checkpoint& checkpoint);
  // After resuming from an epoch's own or the best checkpoint, it writes the files that should have followed that.
  void restore_missing_files();
  // A new run that goes on under its checkpoint's prefix must beat the best model there to replace it.
  void inherit_best_score(const Checkpoint& checkpoint);
  TrainingResult run();

 private:
  struct SinceLastReport {
    TokenCounts tokens;
    profiler::Stopwatch watch;
    double loss = 0;  // This part has been read from the back end already.
  };
  // Only what this start of the run has trained counts, so a resumed epoch lacks its first part.
  struct EpochProgress {
    std::int64_t updates = 0;
    std::int64_t batches = 0;
    std::int64_t sentences = 0;
    TokenCounts tokens;
    double loss = 0;
  };

  [[nodiscard]] bool epoch_is_done() const { return state_.iteration == data_.train.updates(); }
  [[nodiscard]] bool validation_is_due() const;
  [[nodiscard]] double rate_after(std::int64_t done) const;
  void sync_requests(profiler::Profiler* profiler = nullptr);

  void warm_up();
  void run_epoch();
  void train_epoch();
  // Training also stops at the end of the epoch, and when the run must.
  void train_until_validation(const std::vector<int>& order);
  void train_update(int group, SinceLastReport& since_report);
  void tell_progress(SinceLastReport& since_report);
  void save_after_rank_failure();
  // Both throw if the run has diverged.
  void report(const SinceLastReport& since_report);
  void validate(Validator& validator);
  void score_start(Validator& validator);
  [[nodiscard]] bool keep_if_best(const Validation& validation);
  void notify_of_sets(const Validation& validation) const;
  void report_profile(bool with_other_ranks);
  void end_epoch();

  const TrainOptions& options_;
  const nlohmann::json& stored_options_;
  Log& log_;
  const Observers& observers_;
  const TrainingData& data_;
  Learner& learner_;
  Recorder& recorder_;
  Ranks& ranks_;
  kernels::Backend& backend_;
  profiler::Profiler* profiler_;

  TrainingState state_;
  CheckpointKeeper keeper_;
  StopPolicy stop_;
  EpochProgress progress_;
  bool has_updated_ = false;
  std::int64_t first_step_ = 0;   // This start of the run began after so many updates.
  profiler::Stopwatch training_;  // It began then too.
  double next_progress_ = 0;      // The next progress is due at this reading of that watch.
  bool start_is_best_ = false;
  std::optional<Validator> validator_;
  std::optional<Validation> validation_;  // A validation is kept while the weights are those that it measured.
};

}  // namespace nmt

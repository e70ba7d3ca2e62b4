#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include "nmt/run/training_state.h"
#include "nmt/train/learner.h"
#include "nmt/train/run_claim.h"
#include "nmt/train/training_observer.h"

namespace nmt {

// Decides which checkpoints are due, writes them under their names, and deletes the old ones.
class CheckpointKeeper {
 public:
  // A rank without the claim keeps the same accounts, and only sends its shards if it has any.
  CheckpointKeeper(const TrainingJob& job, RunClaim* claim, Learner& learner, TrainingState& state,
                   const Observers& observers, int longest_source)
      : job_(job),
        claim_(claim),
        learner_(learner),
        state_(state),
        observers_(observers),
        longest_source_(std::max(longest_source, job.start ? job.start->longest_source() : 0)) {}

  // Whether the run started from one of its own files, so that the others there are its own too.
  [[nodiscard]] bool holds_start() const { return claim_ != nullptr && claim_->found().holds_start; }
  // Whether it also goes on from the newest of them.
  [[nodiscard]] bool owns_prefix() const { return claim_ != nullptr && claim_->found().is_own; }
  // Whether -save_every_minutes have passed since this rank last saved.
  [[nodiscard]] bool latest_is_stale() const;
  [[nodiscard]] bool latest_is_scheduled() const { return latest_is_scheduled_; }

  void schedule_latest_save() { latest_is_scheduled_ = true; }
  void schedule_best_save() { best_is_scheduled_ = true; }
  // Writes what is scheduled. A profiler gets each write as the scope `save`.
  void save_scheduled(profiler::Profiler* profiler = nullptr);

  // Writes an epoch's own checkpoint, and deletes the oldest ones beyond -keep_checkpoints.
  void keep_epoch(int epoch, std::optional<double> score);

 private:
  void save(std::string_view suffix);

  const TrainingJob& job_;
  RunClaim* claim_;
  Learner& learner_;
  TrainingState& state_;
  const Observers& observers_;
  int longest_source_;  // The earlier training of the model counts too.
  bool latest_is_scheduled_ = false;
  bool best_is_scheduled_ = false;
  profiler::Stopwatch since_latest_;
};

}  // namespace nmt

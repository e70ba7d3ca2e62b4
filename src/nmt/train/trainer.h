#pragma once

#include <optional>
#include <string>

#include "nmt/data/batching.h"
#include "nmt/log.h"
#include "nmt/model/network.h"
#include "nmt/train/optimizer.h"
#include "nmt/train/train_options.h"
#include "nmt/train/training_state.h"

namespace nmt {

struct TrainingData {
  Batches train;
  std::optional<Batches> valid;
};

// The loop over epochs and batches, with its validation, reports and saves.
class Trainer {
 public:
  // `stored_options` goes into each checkpoint.
  Trainer(const TrainOptions& options, nlohmann::json stored_options, const TrainingData& data, Model& model, Log& log);
  ~Trainer() { backend_.set_profiler(nullptr); }
  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;

  // Takes over the optimiser, the schedule and the place in the data. Throws if the corpus differs.
  void resume(const Checkpoint& checkpoint);

  void run();

 private:
  // Since the last log line.
  struct Interval {
    TokenCounts tokens;
    profiler::Stopwatch watch;
  };

  // Why the run is over, if it is.
  [[nodiscard]] std::optional<std::string> limit_reached() const;
  [[nodiscard]] bool out_of_steps() const { return options_.max_steps > 0 && state_.step >= options_.max_steps; }

  void rehearse();
  void log_profile();
  void train_epoch();
  void train_batch(const Batch& batch);
  // Logs the interval, and throws if the run has diverged.
  void report(const Interval& interval);
  std::optional<double> validate();
  void end_epoch(std::optional<double> perplexity);
  void save(const std::string& suffix);

  const TrainOptions& options_;
  nlohmann::json stored_options_;
  const TrainingData& data_;
  Model& model_;
  kernels::Backend& backend_;
  Log& log_;
  std::unique_ptr<profiler::Profiler> profiler_;
  Network network_;
  Optimizer optimizer_;
  TrainingState state_;
};

}  // namespace nmt

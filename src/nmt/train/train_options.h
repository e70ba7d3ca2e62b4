#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "kernels/operations.h"
#include "nmt/data/batching.h"
#include "nmt/data/corpus.h"
#include "nmt/model/model_options.h"
#include "nmt/profile/recorder.h"
#include "nmt/train/schedule.h"

namespace nmt {

class Checkpoint;
class OptionTable;

struct TrainOptions {
  CorpusFiles train;
  CorpusFiles valid;
  CorpusOptions corpus;
  BatchOptions batches;
  ModelOptions model;
  double param_init = 0.1;

  kernels::UpdateMethod optim = kernels::UpdateMethod::sgd;
  std::optional<double> learning_rate;
  double max_grad_norm = 5;
  double label_smoothing = 0;
  ScheduleOptions schedule;

  int start_epoch = 1;
  int end_epoch = 13;
  int max_steps = 0;
  int seed = 3435;
  int report_every = 50;
  ProfilerOptions profiler;
  int profiler_steps = 0;
  bool dry_run = false;

  std::string save_model;
  int save_every = 5000;
  int save_every_epochs = 1;
  std::string train_from;
  bool resume = false;  // -continue

  [[nodiscard]] bool saves() const { return !dry_run && profiler_steps == 0; }
  [[nodiscard]] double initial_learning_rate() const {
    return learning_rate.value_or(optim == kernels::UpdateMethod::adam ? 0.001 : 1);
  }
};

void declare(OptionTable& table, TrainOptions& options);

// Takes over the architecture of `-train_from`, and with `-continue` all of the run's options that were not given.
// Throws if a given option contradicts the checkpoint.
void inherit_options(const Checkpoint& checkpoint, OptionTable& table, TrainOptions& options);

// Throws if a required option is missing or two contradict each other.
void check_options(const TrainOptions& options);

}  // namespace nmt

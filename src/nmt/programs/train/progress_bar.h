#pragma once

#include "nmt/programs/program_log.h"
#include "nmt/train/training_observer.h"

namespace nmt {

// Keeps an epoch's status line on a terminal. It measures progress in tokens, since batches differ widely in size.
class ProgressBar final : public TrainingObserver {
 public:
  explicit ProgressBar(ProgramLog& log) : log_(log) {}

  void on_epoch_start(const EpochStart& epoch) override;
  void on_update(int iteration, TokenCounts tokens) override;
  void on_epoch_end() override { log_.set_status(""); }

 private:
  ProgramLog& log_;
  EpochStart epoch_;
  TokenCounts done_;  // This and the next two count from `on_epoch_start`.
  profiler::Stopwatch watch_;
  double next_draw_ = 0;
};

}  // namespace nmt

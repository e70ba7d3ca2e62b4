#pragma once

#include <cstdint>
#include <string>

#include "nmt/data/batching.h"
#include "nmt/log.h"
#include "profiler/profiler.h"

namespace nmt {

// The status line of one epoch on a terminal. It measures progress in tokens, since batches differ widely in size.
class ProgressBar {
 public:
  // `done` of the epoch's `total` were trained before this start of the program.
  ProgressBar(Log& log, int epoch, int batches, TokenCounts done, TokenCounts total);
  ~ProgressBar() { log_.set_status(""); }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void advance(int iteration, TokenCounts tokens);

  [[nodiscard]] std::string text(int iteration, double seconds) const;

 private:
  Log& log_;
  int epoch_;
  int batches_;
  TokenCounts done_before_;
  TokenCounts total_;
  TokenCounts done_;  // since construction
  profiler::Stopwatch watch_;
  double next_draw_ = 0;
};

}  // namespace nmt

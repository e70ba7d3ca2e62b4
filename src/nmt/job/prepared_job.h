#pragma once

#include <memory>

#include "nmt/config/option_resolution.h"
#include "nmt/io/output_checks.h"
#include "nmt/monitor/monitor.h"
#include "nmt/options/command_line.h"
#include "nmt/options/log_options.h"

namespace nmt {

// All the flags of nmt-train. Python takes the same, so that one configuration serves both.
struct TrainFlags {
  TrainFlags() {
    declare(table, options);
    declare(table, monitoring);
    declare(table, logging);
  }
  TrainFlags(const TrainFlags&) = delete;
  TrainFlags& operator=(const TrainFlags&) = delete;

  TrainOptions options;
  MonitorOptions monitoring;
  LogOptions logging;
  OptionTable table;
};

// One rank's part of a run. Rank 0 speaks for all, so the others neither log nor serve metrics.
struct PreparedJob {
  TrainingJob training;
  MonitorOptions monitoring;
  LogOptions logging{LogLevel::none};
  std::unique_ptr<NewFolders> folders;  // The log and the saved configuration often lie in the model's folder.
};

// Resolves and checks the flags that a front end was given, and does what -save_config asks.
[[nodiscard]] PreparedJob prepare_job(TrainFlags& flags, const Invocation& invocation, Ranks& ranks);

}  // namespace nmt

#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/backend.h"
#include "nmt/base/log.h"
#include "nmt/profile/record.h"

namespace nmt {

class Model;
class OptionTable;

struct ProfilerOptions {
  bool logs = false;
  int depth = 0;
  std::string output;
  std::string trace;
  int trace_skip = 2;
  int trace_steps = 3;
  bool monitored = false;  // Scopes are timed for `running_total`, whether or not anything is logged.

  [[nodiscard]] bool enabled() const { return logs || !output.empty() || !trace.empty(); }
};

void declare(OptionTable& table, ProfilerOptions& options);
// Throws if the record or the trace could not be written.
void check_writable(const ProfilerOptions& options);

// A run's profiler, with the table in the log, the record and the trace that come of it. If the options ask for none,
// it does nothing.
class Recorder {
 public:
  // It measures the device's peak, which takes memory for a moment, so make it before the model.
  Recorder(ProfilerOptions options, std::string program, nlohmann::json run_options, kernels::Backend& backend,
           Log& log);
  ~Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  // Returns null if profiling is off.
  [[nodiscard]] profiler::Profiler* profiler() const { return profiler_.get(); }

  void describe(const Model& model, int processes = 1);
  // Keeps what a resumed run's record holds up to that update and epoch.
  void keep_history(std::int64_t step, int epoch);

  // Call it before each batch. It opens and closes the trace's window.
  void begin_step();
  void add(const CurvePoint& point);
  // Call it outside the `train` scope, from which it fills in the point's seconds.
  void add(QualityPoint point);
  // Returns the tree and the CPU time since the last call.
  [[nodiscard]] EpochProfile take();
  // Returns the tree since the run began, in which a scope that is still open has its children's time.
  [[nodiscard]] profiler::Node running_total() const;
  // Logs the epoch's table, and adds the epoch to the record.
  void report(EpochProfile epoch);
  // Brings the record's file up to date, and writes the trace if the run ended inside its window.
  void finish();
  // A file that cannot be written costs only a warning. This throws for it, where the profile is a run's result.
  void require_written() const;

 private:
  void confirm_peak();
  void write_record();
  void write_trace();
  void write(const std::string& path, const std::string& contents);

  ProfilerOptions options_;
  kernels::Backend& backend_;
  Log& log_;
  std::unique_ptr<profiler::Profiler> profiler_;
  Record record_;
  profiler::Node taken_;              // All that `take` has returned is summed here.
  double cpu_seconds_ = 0;            // The CPU time was read when the tree was last taken.
  double earlier_train_seconds_ = 0;  // A resumed run has trained for this long before.
  std::int64_t steps_ = 0;
  std::int64_t points_ = 0;
  std::int64_t point_stride_ = 1;
  bool record_is_stale_ = false;
  double record_write_seconds_ = 0;
  profiler::Stopwatch since_record_;
  std::string failure_;
  bool peak_confirmed_ = false;
  bool tracing_ = false;
};

}  // namespace nmt

#pragma once

#include <memory>
#include <string>

#include "kernels/backend.h"
#include "nmt/base/log.h"
#include "nmt/profile/batch_times.h"
#include "nmt/profile/record.h"

namespace nmt {

class Model;
class OptionTable;

struct ProfilerOptions {
  bool logs = false;
  int depth = 0;
  std::string output;
  bool overwrites = false;  // Otherwise an earlier file at `output` is kept under another name.
  std::string trace;
  int trace_skip = 2;
  int trace_steps = 3;
  bool monitored = false;  // Scopes are timed for `running_total`, whether or not anything is logged.

  [[nodiscard]] bool enabled() const { return logs || !output.empty() || !trace.empty(); }
};

void declare(OptionTable& table, ProfilerOptions& options);
// Throws if the record or the trace could not be written.
void check_writable(const ProfilerOptions& options);

// Describes the back end's device, with its measured peak, bandwidth and step. See kernels::measure_bandwidth for the
// working set.
[[nodiscard]] Hardware measure_hardware(kernels::Backend& backend, double working_set_bytes);

// A run's profiler, with the table in the log, the record and the trace that come of it. If the options ask for none,
// it does nothing.
class Recorder {
 public:
  // Make the recorder before the model, since measuring the device takes up to the working set's memory for a moment.
  Recorder(ProfilerOptions options, std::string program, nlohmann::json run_options, kernels::Backend& backend,
           double working_set_bytes, Log& log);
  ~Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  // Returns null if profiling is off.
  [[nodiscard]] profiler::Profiler* profiler() const { return profiler_.get(); }

  // Returns the run's facts. It has epochs only if they go to a file.
  [[nodiscard]] const Record& record() const { return record_; }

  void describe(const Model& model, int processes = 1, MemoryTree memory = {});
  void describe_cluster(int hosts, std::optional<Link> link, const ExchangeSizes& exchange);
  // Keeps what a resumed run's record holds up to that update and epoch.
  void keep_history(std::int64_t step, int epoch);

  // Call it before each batch, with the number that the trace should give it. It opens and closes the trace's window.
  void begin_step(std::int64_t step, const BatchShape& shape);
  // Notes how long a batch took, for the epoch's spread.
  void add(const BatchShape& shape, double seconds) {
    if (options_.enabled()) batch_times_.add(shape, seconds);
  }
  void add(const CurvePoint& point);
  // Call it outside the `train` scope, from which it fills in the point's seconds.
  void add(QualityPoint point);
  // Returns the tree, the CPU time and the spread since the last call.
  [[nodiscard]] EpochProfile take();
  // Returns the tree since the run began, in which a scope that is still open has its children's time.
  [[nodiscard]] profiler::Node running_total() const;
  // Logs the epoch's table, and adds the epoch to the record.
  void report(const EpochProfile& epoch);
  // Brings the record's file up to date, and writes the trace if the run ended inside its window.
  void finish();
  // A file that cannot be written costs only a warning. This throws for it, where the profile is a run's result.
  void require_written() const;

 private:
  void confirm_peak();
  void keep(EpochProfile epoch);
  void write_record();
  void keep_earlier_record();
  void write_trace();
  void write(const std::string& path, const std::string& contents);

  ProfilerOptions options_;
  kernels::Backend& backend_;
  Log& log_;
  std::unique_ptr<profiler::Profiler> profiler_;
  Record record_;
  profiler::Node taken_;          // All that `take` has returned is summed here.
  double cpu_seconds_ = 0;        // The CPU time was read when the tree was last taken.
  double run_queue_seconds_ = 0;  // So was this.
  BatchTimes batch_times_;
  double earlier_train_seconds_ = 0;  // A resumed run has trained for this long before.
  std::int64_t steps_ = 0;
  std::int64_t points_ = 0;
  std::int64_t point_stride_ = 1;
  bool record_is_stale_ = false;
  double record_write_seconds_ = 0;
  profiler::Stopwatch since_record_;
  std::string failure_;
  std::optional<profiler::Stopwatch> since_peak_;
  bool tracing_ = false;
};

}  // namespace nmt

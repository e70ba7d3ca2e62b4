#pragma once

#include <algorithm>
#include <initializer_list>
#include <vector>
#include "nmt/train/events.h"

namespace nmt {

// Follows a run. Every call comes from the thread that trains, and an exception from one ends the run.
class TrainingObserver {
 public:
  virtual ~TrainingObserver() = default;

  // The run holds its output files and has yet to read its corpus, so an observer can open its own outputs now.
  virtual void on_setup() {}
  // Training begins, after `step` updates by earlier starts of the run.
  virtual void on_start(std::int64_t /*step*/) {}
  virtual void on_epoch_start(const EpochStart& /*epoch*/) {}
  // An update has been queued. A GPU may not have run it yet.
  virtual void on_update(int /*iteration*/, TokenCounts /*tokens*/) {}
  virtual void on_report(const IterationReport& /*report*/) {}
  virtual void on_validation(const Validation& /*validation*/) {}
  // Each named set is reported after on_validation, and in a run from a checkpoint before the first update too.
  virtual void on_set_validation(const std::string& /*name*/, const Validation& /*validation*/) {}
  // The epoch is complete, or the run is stopping within it.
  virtual void on_epoch_end() {}
  // This comes after each epoch of a profiled run.
  virtual void on_profile(const EpochProfile& /*epoch*/) {}
  virtual void on_save(const std::string& /*path*/) {}
  // The run has saved for the last time. Under MPI, every rank makes this call before any returns.
  virtual void on_end(const TrainingResult& /*result*/) {}

  // If any observer wants it, the scopes are timed even without -profiler, and their totals follow each report and
  // each on_progress.
  [[nodiscard]] virtual bool wants_running_profile() const { return false; }
  virtual void on_progress(const RunningProgress& /*progress*/) {}
  virtual void on_running_profile(const profiler::Node& /*total*/) {}
};

// Passes each event to several observers in turn.
class Observers {
 public:
  Observers(std::initializer_list<TrainingObserver*> observers) : observers_(observers) {}

  void add(TrainingObserver& observer) { observers_.push_back(&observer); }

  template <typename... Parameters, typename... Arguments>
  void notify(void (TrainingObserver::*event)(Parameters...), const Arguments&... arguments) const {
    for (TrainingObserver* observer : observers_) (observer->*event)(arguments...);
  }
  [[nodiscard]] bool want_running_profile() const {
    return std::ranges::any_of(observers_, &TrainingObserver::wants_running_profile);
  }

 private:
  std::vector<TrainingObserver*> observers_;
};

}  // namespace nmt

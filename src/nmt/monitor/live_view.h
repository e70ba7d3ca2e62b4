#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "nmt/profile/record.h"
#include "nmt/train/events.h"

namespace nmt {

// Holds what the page of a running job shows. The training's thread adds to it, and the server's reads it.
class LiveView {
 public:
  void set(const RunningProgress& progress);
  void set(const profiler::Node& running_total);
  void add(const IterationReport& report);
  void add(const Validation& validation);

  [[nodiscard]] std::string json() const;

 private:
  struct Shown {
    std::optional<RunningProgress> progress;
    profiler::Node tree;
    std::vector<CurvePoint> curve;
    std::vector<Validation> validations;
  };

  mutable std::mutex mutex_;
  Shown shown_;
  bool has_report_ = false;
};

}  // namespace nmt

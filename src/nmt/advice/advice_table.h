#pragma once

#include <optional>

#include "nmt/advice/paired_timing.h"
#include "nmt/advice/speed_up_flags.h"

namespace nmt {

// What is known of one change.
struct Advice {
  SpeedUpFlags change;
  double memory_bytes = 0;  // The memory is the device's, if that has its own.
  bool has_own_memory = false;
  double host_bytes = 0;  // A trial takes this much more on the host.
  std::string backend;
  std::optional<PairedTiming> timing;

  [[nodiscard]] double ratio() const { return timing ? timing->ratio() : 1; }
  [[nodiscard]] double ratio_error() const { return timing ? timing->ratio_error : 0; }
  [[nodiscard]] bool surely_saves() const { return ratio() + ratio_error() < 1; }
  [[nodiscard]] bool may_save() const { return ratio() - ratio_error() < 1; }
};

// Logs the ranked table and what follows from it. `timed` has the best first.
void log_advice(const Advice& baseline, const std::vector<Advice>& timed, Log& log);

}  // namespace nmt

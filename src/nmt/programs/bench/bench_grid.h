#pragma once

#include <map>
#include <string>
#include <vector>

#include "nmt/programs/bench/bench_options.h"

namespace nmt {

// One combination of the grid's values.
struct BenchPoint {
  std::map<std::string, std::string> values;  // by axis; one that does not apply is left out

  [[nodiscard]] std::string value(const std::string& axis) const {
    return values.contains(axis) ? values.at(axis) : std::string();
  }
  [[nodiscard]] bool on_gpu() const { return !value("gpuid").empty() && value("gpuid") != "0"; }
  // Fit for a file, and the same in every grid.
  [[nodiscard]] std::string name() const;
  // What gives a model its size, as flags of nmt-train.
  [[nodiscard]] Texts model_flags() const;
  // All else.
  [[nodiscard]] Texts run_flags(BenchTask task) const;

  bool operator==(const BenchPoint&) const = default;
};

// From the slowest to vary to the fastest.
[[nodiscard]] const Texts& bench_axes();

// Every combination that differs in its effect.
[[nodiscard]] std::vector<BenchPoint> grid_points(const OptionTable& table);

}  // namespace nmt

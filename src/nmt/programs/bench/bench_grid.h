#pragma once

#include <map>
#include <string>
#include <vector>

#include "nmt/device/device_options.h"
#include "nmt/programs/bench/bench_options.h"

namespace nmt {

// One combination of the grid's values.
struct BenchPoint {
  std::map<std::string, std::string> values;  // The key is the axis, and one that does not apply is left out.
  std::map<std::string, std::string> swept;   // The key is a flag of -sweep.

  [[nodiscard]] std::string value(const std::string& axis) const {
    return values.contains(axis) ? values.at(axis) : std::string();
  }
  // Returns options that name the point's device, and nothing else of it.
  [[nodiscard]] DeviceOptions device() const;
  // The name is fit for a file, and the same in every grid.
  [[nodiscard]] std::string name() const;
  // Returns the flags of nmt-train that give the model its size.
  [[nodiscard]] Texts model_flags() const;
  // Returns the point's other flags.
  [[nodiscard]] Texts run_flags(BenchTask task) const;

  bool operator==(const BenchPoint&) const = default;
};

// Returns every combination that differs in its effect.
[[nodiscard]] std::vector<BenchPoint> grid_points(const OptionTable& table);

}  // namespace nmt

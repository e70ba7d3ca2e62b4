#pragma once

#include <map>
#include <string>

#include "nmt/profile/record.h"

namespace nmt {

// The seconds that one node of the tree takes for each unit of its work.
struct NodeCost {
  double per_operation = 0;
  double per_byte = 0;  // This is for the bytes that are not weights.
  double per_weight_byte = 0;
  double per_step = 0;
  double overhead = 0;  // A node with children takes this fraction longer than they do.

  [[nodiscard]] double seconds(const profiler::Work& work) const {
    return per_operation * work.operations + per_byte * (work.bytes - work.weight_bytes) +
           per_weight_byte * work.weight_bytes + per_step * work.steps;
  }
};

// What a prediction knows of a device. docs/reference/formats.md describes its JSON.
struct DeviceDescription {
  Hardware hardware;
  double gpu_memory_bytes = 0;            // Only a data sheet gives it.
  std::map<std::string, NodeCost> costs;  // A calibration has them by path, and a data sheet has none.
  double error = 0;                       // A calibration's predictions hold within a factor of 1 plus this.
  double largest_model = 0;               // A calibration's largest model had this many parameters.
  double starved = 0;                     // A calibration was starved of CPU for this fraction of its time.

  [[nodiscard]] bool calibrated() const { return !costs.empty(); }
};

[[nodiscard]] nlohmann::json to_json(DeviceDescription device);
// Reads a file, or the data sheet of that name that comes with nmt.
[[nodiscard]] DeviceDescription read_device(const std::string& path_or_name);

}  // namespace nmt

#pragma once

#include <optional>

#include "nmt/base/ranks.h"
#include "nmt/prediction/device_description.h"

namespace nmt {

// Whether the node has counted work that a device does. The bytes of `communication` are the link's.
[[nodiscard]] inline bool runs_on_device(const profiler::Node& node) {
  return node.work.any() && node.name != kCommunication;
}
// Whether the node is neither that nor a wait, as with batching and saves. A prediction keeps its time.
[[nodiscard]] inline bool runs_on_host(const profiler::Node& node) {
  return !runs_on_device(node) && node.name != profiler::kWaiting && node.name != profiler::kIdle;
}

// Prices the work that a top node such as `train` has counted. The weights' bytes must be those of the device's
// precision.
[[nodiscard]] profiler::Node price_tree(const profiler::Node& top, const DeviceDescription& device);

// Returns a record of the epoch on that device, or else on the record's own. Unless `threads` is 0, the device is taken
// to have that many cores. See Record::epoch for `epoch`.
[[nodiscard]] Record predict(const Record& record, int epoch, const std::optional<DeviceDescription>& device,
                             int threads);

}  // namespace nmt

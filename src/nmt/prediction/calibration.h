#pragma once

#include "kernels/backend.h"
#include "nmt/base/log.h"
#include "nmt/prediction/device_description.h"

namespace nmt {

// Trains models of several shapes in turn for about that many seconds, and fits each node's costs to their profiles.
[[nodiscard]] DeviceDescription calibrate(kernels::Backend& backend, double seconds, Log& log);

}  // namespace nmt

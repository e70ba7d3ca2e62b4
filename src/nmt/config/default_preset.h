#pragma once

#include <string>

#include "nmt/checkpoint/checkpoint.h"
#include "nmt/config/train_options.h"

namespace nmt {

// Sets -preset unless it was given, or something speaks for OpenNMT's defaults. Returns a line for the log that says
// which apply. It throws a UsageError if a rate could be meant for either. `table` is bound to `options`.
[[nodiscard]] std::string choose_default_preset(const Checkpoint* start, const TrainOptions& options,
                                                OptionTable& table);

}  // namespace nmt

#pragma once

#include "nmt/train/train_options.h"

namespace nmt {

// Throws if a required option is missing, two contradict each other, or one was given that could have no effect.
void check_options(const TrainOptions& options, OptionTable& table, bool validates);

}  // namespace nmt

#pragma once

#include <nlohmann/json_fwd.hpp>

#include "nmt/cli/runtime.h"
#include "nmt/log.h"
#include "nmt/train/train_options.h"

namespace nmt {

class Checkpoint;

// Reads the corpus, makes the model or loads it from `start`, and trains. Bad input is refused before the first step.
void run_training(const TrainOptions& options, const RuntimeOptions& runtime, const nlohmann::json& stored_options,
                  const Checkpoint* start, Log& log);

}  // namespace nmt

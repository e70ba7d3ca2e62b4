#pragma once

#include <nlohmann/json_fwd.hpp>

#include "nmt/cli/runtime.h"
#include "nmt/parallel/ranks.h"
#include "nmt/train/training_data.h"

namespace nmt {

// Reads the corpus, makes the model or loads it, and trains. Bad input is refused before the first step.
void run_training(TrainOptions options, RuntimeOptions runtime, const nlohmann::json& stored_options, RunInputs inputs,
                  Ranks& ranks, Log& log);

}  // namespace nmt

#pragma once

#include "kernels/backend.h"
#include "nmt/base/log.h"
#include "nmt/programs/translate/translate_options.h"

namespace nmt {

// Loads the model, and translates the input as it arrives.
void run_translation(TranslateOptions options, const nlohmann::json& all_options, kernels::Backend& backend, Log& log);

}  // namespace nmt

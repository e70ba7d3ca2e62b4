#pragma once

#include "kernels/backend.h"
#include "nmt/log.h"
#include "nmt/translate/translate_options.h"

namespace nmt {

// Longer input lines are cut, with a warning, which bounds a batch's memory.
constexpr int kMaxInputTokens = 1000;

// Loads the model, and translates the input as it arrives.
void run_translation(const TranslateOptions& options, const nlohmann::json& all_options, kernels::Backend& backend,
                     Log& log);

}  // namespace nmt

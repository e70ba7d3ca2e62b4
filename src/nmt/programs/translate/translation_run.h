#pragma once

#include "nmt/base/log.h"
#include "nmt/device/device.h"
#include "nmt/programs/translate/translate_options.h"

namespace nmt {

// Loads the model, and translates the input as it arrives.
void run_translation(TranslateOptions options, DeviceOptions device, const nlohmann::json& all_options, Log& log);

}  // namespace nmt

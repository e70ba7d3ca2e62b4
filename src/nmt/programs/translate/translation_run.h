#pragma once

#include "nmt/device/device.h"
#include "nmt/programs/program_log.h"
#include "nmt/programs/translate/translate_options.h"
#include "nmt/translate/model_loading.h"

namespace nmt {

// Loads the model and closes its files, and translates the input as it arrives.
void run_translation(std::unique_ptr<ModelFiles> files, TranslateOptions options, DeviceOptions device,
                     const nlohmann::json& all_options, ProgramLog& sink);

}  // namespace nmt

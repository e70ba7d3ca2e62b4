#pragma once

#include "nmt/programs/program_log.h"
#include "nmt/programs/translate/translate_options.h"
#include "nmt/translate/translator.h"

namespace nmt {

// Loads the translator's weights, and translates the input as it arrives.
void run_translation(Translator& translator, const TranslateOptions& options, const nlohmann::json& all_options,
                     ProgramLog& sink);

}  // namespace nmt

#pragma once

#include "nmt/serve/translation_job.h"

namespace nmt::opennmt {

// Reads the body of OpenNMT's /translator/translate, and throws if it is a bad one.
[[nodiscard]] TranslationJob translate(const nlohmann::json& body, ServedModels& models, const ServeOptions& options);

}  // namespace nmt::opennmt

#pragma once

#include "nmt/serve/translation_job.h"

namespace nmt::opennmt {

// Reads the body of OpenNMT's /translator/translate, and throws if it is a bad one.
[[nodiscard]] TranslationJob translate(const nlohmann::json& body, ServedModels& models, const ServeOptions& options);
// Lists the models as OpenNMT-py does.
[[nodiscard]] nlohmann::json describe(const ServedModels& models, const ServeOptions& options);

}  // namespace nmt::opennmt

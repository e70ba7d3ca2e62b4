#pragma once

#include "nmt/serve/translation_job.h"

// LibreTranslate's API. `parameters` is an object of the request's JSON, form or query. A bad one throws.
namespace nmt::libretranslate {

[[nodiscard]] TranslationJob translate(const nlohmann::json& parameters, ServedModels& models,
                                       const ServeOptions& options);
[[nodiscard]] nlohmann::json detect(const nlohmann::json& parameters, const ServedModels& models,
                                    const ServeOptions& options);
[[nodiscard]] nlohmann::json languages(const ServedModels& models);
[[nodiscard]] nlohmann::json frontend_settings(const ServedModels& models, const ServeOptions& options);
[[nodiscard]] nlohmann::json spec();

}  // namespace nmt::libretranslate

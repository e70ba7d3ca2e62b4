#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "nmt/translate/translation_types.h"

// The JSON of requests and results that nmt-translate, nmt-serve and Python share.
namespace nmt {

// Both throw if the value has another type. `what` names it in that error.
[[nodiscard]] std::string text_of(const nlohmann::json& value, std::string_view what);
[[nodiscard]] Glossary terms_of(const nlohmann::json& value);

[[nodiscard]] double shown_confidence(const TextHypothesis& hypothesis);
// Returns an object with `notices`, and with the texts of the `warnings` among them. An empty list is left out.
[[nodiscard]] nlohmann::ordered_json notices_json(const TextTranslation& translation);
// docs/guides/translating.md lists the fields.
[[nodiscard]] nlohmann::ordered_json to_json(const TextTranslation& translation, const CallOptions& options,
                                             bool has_reference);

}  // namespace nmt

#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>

#include "nmt/text/vocabulary.h"

// Vocabularies and subword models as checkpoints and data files store them.
namespace nmt {

[[nodiscard]] nlohmann::json to_json(const Vocabularies& vocabularies);

// `field` gives the value of a key of that object, or null. `path` names the source in errors.
[[nodiscard]] Vocabularies read_vocabularies(const std::function<nlohmann::json(const std::string&)>& field,
                                             const std::string& path);

}  // namespace nmt

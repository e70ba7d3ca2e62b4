#pragma once

#include <string>

namespace nmt {

// Returns the English name for a tag such as pt-BR, or the tag itself if it names no language.
[[nodiscard]] std::string language_name(const std::string& tag);

}  // namespace nmt

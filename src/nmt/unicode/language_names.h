#pragma once

#include <string>
#include <string_view>

namespace nmt {

// Returns the English name for a tag such as pt-BR, or the tag itself if it names no language.
[[nodiscard]] std::string language_name(const std::string& tag);

[[nodiscard]] bool is_language_tag(std::string_view text);

}  // namespace nmt

#pragma once

#include <string>
#include <string_view>

namespace nmt {

// Returns the English name for a tag such as pt-BR, or the tag itself if it names no language.
[[nodiscard]] std::string language_name(const std::string& tag);

// Returns the two-letter code of the language that a text names: by a tag, in English, or in the language itself. The
// result is empty for any other text.
[[nodiscard]] std::string language_named(std::string_view text);

// Says how well a model's language serves a request for another tag: 3 for the same, 2 for another way to write it, 1
// for the same language and script, and else 0.
[[nodiscard]] int language_match(const std::string& wanted, const std::string& offered);

[[nodiscard]] bool is_language_tag(std::string_view text);

}  // namespace nmt

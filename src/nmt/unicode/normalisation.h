#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "nmt/base/strings.h"

namespace nmt {

// A model is always read with the rules that it was trained with, since other rules would give its text other ids.
// Checkpoints and data files store the number. docs/reference/text.md states the rules.
enum class TextRules : std::uint8_t {
  v1 = 1,  // Text is NFC, and every Unicode space separates words.
  v2 = 2,  // Invisible characters are dropped too, and a piece that the vocabulary lacks is cut into smaller ones.
  v3 = 3,  // Tokens may also have labels, and a placeholder is one token whose value the model does not see.
  latest = v3,
};

using Words = std::span<const std::string_view>;

// Replaces zero bytes and bytes that are not UTF-8 by U+FFFD. Returns whether there were none.
bool repair_utf8(std::string& text);

// For both, the text must be valid UTF-8.
[[nodiscard]] std::string to_nfc(std::string_view text);
[[nodiscard]] std::string to_nfd(std::string_view text);
// Returns the text as a typewriter has it: with straight quotes, hyphens for dashes, and no ligatures or wide forms.
[[nodiscard]] std::string without_typography(std::string_view text);
// Returns the line's words in their normal form, with single spaces between them.
[[nodiscard]] std::string normalise(std::string_view line, TextRules rules);
// Whether the line has no word under the latest rules.
[[nodiscard]] bool is_blank(std::string_view line);

// Splits the text at ASCII white space.
[[nodiscard]] std::vector<std::string_view> split_words(std::string_view text);
[[nodiscard]] std::string join_words(Words words);

}  // namespace nmt

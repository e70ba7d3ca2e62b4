#pragma once

#include <string>
#include <string_view>

namespace nmt {

// These follow Unicode's rules for no particular language.
[[nodiscard]] std::string to_lower(std::string_view text);
[[nodiscard]] std::string to_upper(std::string_view text);
// Returns the text with its first character in title case, and the rest as it is.
[[nodiscard]] std::string capitalised(std::string_view text);

[[nodiscard]] bool is_capital(int code);

struct LetterCounts {
  int upper = 0;
  int lower = 0;
  int caseless = 0;

  void add(std::string_view text);
  [[nodiscard]] int all() const { return upper + lower + caseless; }
  // One capital may be an initial, and a few in Japanese text are an acronym.
  [[nodiscard]] bool are_capitals() const { return lower == 0 && upper >= 2 && upper > caseless; }
};

[[nodiscard]] LetterCounts count_letters(std::string_view text);

}  // namespace nmt

#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "nmt/base/numbers.h"
#include "nmt/document/protected_spans.h"

// A parser hands the translator a text whose markup is numbered as kMarkupStart says, and gets the same numbers back.
namespace nmt {

enum class MarkupRole : std::uint8_t { opening_tag, closing_tag, empty_tag, word };

// The two tags of a pair share `pair`.
[[nodiscard]] inline std::string numbered_markup(MarkupRole role, std::size_t number, std::size_t pair = 0) {
  using enum MarkupRole;
  const char* sign = role == opening_tag ? "+" : role == closing_tag ? "/" : role == word ? "=" : "";
  const bool is_paired = role == opening_tag || role == closing_tag;
  return fmt::format("{}{}{}{}{}", kMarkupStart, sign, number, is_paired ? fmt::format(",{}", pair) : "", kMarkupEnd);
}

// Returns a character of a document's own text. Its noncharacters would pass for markup, and are replaced.
[[nodiscard]] inline std::string_view as_plain_character(std::string_view bytes) {
  return bytes == kMarkupStart || bytes == kMarkupEnd ? "\ufffd" : bytes;
}

// Calls on_text(text) and on_markup(number) for the parts of a translation in turn.
void for_each_part(std::string_view rest, const auto& on_text, const auto& on_markup) {
  while (!rest.empty()) {
    const std::size_t start = std::min(rest.find(kMarkupStart), rest.size());
    on_text(rest.substr(0, start));
    const std::size_t end = std::min(rest.find(kMarkupEnd, start), rest.size());
    std::string_view digits = rest.substr(start, end - start);
    digits.remove_prefix(std::min(digits.find_first_of("0123456789"), digits.size()));
    if (const auto number = number_in<std::size_t>(digits.substr(0, digits.find(',')))) on_markup(*number);
    rest.remove_prefix(std::min(end + kMarkupEnd.size(), rest.size()));
  }
}

}  // namespace nmt

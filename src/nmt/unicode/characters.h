#pragma once

#include <utf8proc.h>

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace nmt {

// Calls visit(bytes, code point) for each character of UTF-8 text. A byte that is part of none has the code point -1.
template <class Visit>
void for_each_character(std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    utf8proc_int32_t code = -1;
    const auto length = std::max<utf8proc_ssize_t>(
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code), 1);
    visit(text.substr(0, length), code);
    text.remove_prefix(length);
  }
}

// Both ends belong to the range.
struct CodeRange {
  int first;
  int last;
};

inline bool is_in(int code, std::initializer_list<CodeRange> ranges) {
  return std::ranges::any_of(ranges, [&](CodeRange range) { return code >= range.first && code <= range.last; });
}

inline bool is_information_separator(int code) { return code >= 0x1C && code <= 0x1F; }

// These are the characters at which Python's str.split cuts.
inline bool is_white_space(int code) {
  constexpr int kNextLine = 0x85;
  if (code < 0) return false;
  const utf8proc_category_t category = utf8proc_category(code);
  return (code >= '\t' && code <= '\r') || is_information_separator(code) || code == kNextLine ||
         category == UTF8PROC_CATEGORY_ZS || category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
}

// Thai, Lao, Tibetan, Myanmar, Khmer, the Tai scripts, Balinese and Javanese put no spaces between words.
inline bool is_southeast_asian(int code) {
  return is_in(code, {{0x0E00, 0x109F},
                      {0x1780, 0x17FF},
                      {0x1950, 0x19FF},
                      {0x1A20, 0x1AAF},
                      {0x1B00, 0x1B7F},
                      {0xA980, 0xA9FF},
                      {0xAA60, 0xAADF}});
}

inline bool is_han_or_kana(int code) {
  return is_in(code, {{0x3040, 0x30FF}, {0x3400, 0x9FFF}, {0xF900, 0xFAFF}, {0xFF66, 0xFF9F}, {0x20000, 0x323AF}});
}

// Whether the character's script puts no spaces between words.
inline bool is_unspaced(int code) { return is_han_or_kana(code) || is_southeast_asian(code); }

// `category` is one of Unicode's general categories, such as "Lu", or its first letter.
[[nodiscard]] bool has_category(int code, std::string_view category);
// These are the letters, marks and digits of the scripts that have spaces. No word ends between two of them.
[[nodiscard]] bool is_word_character(int code);

[[nodiscard]] std::string to_utf8(int code);

// Both return -1 for an empty text.
[[nodiscard]] int first_character(std::string_view text);
[[nodiscard]] int last_character(std::string_view text);
[[nodiscard]] std::size_t character_count(std::string_view text);
// Returns the offset of the first letter, or npos.
[[nodiscard]] std::size_t find_letter(std::string_view text);

// These two know all of Unicode's white space. The second drops it at both ends.
[[nodiscard]] std::size_t length_without_end_spaces(std::string_view text);
[[nodiscard]] std::string_view without_spaces(std::string_view text);

// Cuts a text into runs of word characters, and single graphemes of any other kind, spaces included.
[[nodiscard]] std::vector<std::string_view> words_and_signs(std::string_view text);

}  // namespace nmt

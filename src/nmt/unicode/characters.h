#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nmt {

// Returns the bytes of the first character of UTF-8 text, which must not be empty, and its code point. A byte that is
// part of no character stands alone, and has the code point -1.
[[nodiscard]] std::pair<std::string_view, int> decode_first(std::string_view text);

// Calls visit(bytes, code point) for each character, as decode_first gives them.
template <class Visit>
void for_each_character(std::string_view text, const Visit& visit) {
  while (!text.empty()) {
    const auto [bytes, code] = decode_first(text);
    visit(bytes, code);
    text.remove_prefix(bytes.size());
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

// White space is what Python's str.split cuts at.
[[nodiscard]] bool is_white_space(int code);
// Thai, Lao, Tibetan, Myanmar, Khmer, the Tai scripts, Balinese and Javanese put no spaces between words.
[[nodiscard]] bool is_southeast_asian(int code);
[[nodiscard]] bool is_han_or_kana(int code);
[[nodiscard]] bool is_hangul_syllable(int code);
// Whether the character's script puts no spaces between words.
inline bool is_unspaced(int code) { return is_han_or_kana(code) || is_southeast_asian(code); }

// `category` is one of Unicode's general categories, such as "Lu", or its first letter.
[[nodiscard]] bool has_category(int code, std::string_view category);
// Word characters are the letters, marks and digits of the scripts that have spaces. No word ends between two.
[[nodiscard]] bool is_word_character(int code);

// Returns the value of a decimal digit of any script, or -1.
[[nodiscard]] int digit_value(int code);
[[nodiscard]] bool has_digit(std::string_view text);

[[nodiscard]] std::string to_utf8(int code);

// Both return -1 for an empty text.
[[nodiscard]] int first_character(std::string_view text);
[[nodiscard]] int last_character(std::string_view text);
[[nodiscard]] std::size_t character_count(std::string_view text);
// Returns where the character starts that holds the byte at this offset.
[[nodiscard]] std::size_t start_of_character(std::string_view text, std::size_t offset);
// Returns the offset of the first letter, or npos.
[[nodiscard]] std::size_t find_letter(std::string_view text);

// Both know all of Unicode's white space. `without_spaces` drops it at the start too.
[[nodiscard]] std::size_t length_without_end_spaces(std::string_view text);
[[nodiscard]] std::string_view without_spaces(std::string_view text);

// Cuts a text into runs of word characters, and single graphemes of any other kind, spaces included.
[[nodiscard]] std::vector<std::string_view> words_and_signs(std::string_view text);

}  // namespace nmt

#include "nmt/unicode/characters.h"

#include <array>
namespace nmt {
namespace {

bool continues_sequence(unsigned char byte) { return (byte & 0xC0U) == 0x80U; }

std::size_t start_of_last(std::string_view text) {
  std::size_t start = text.size() - 1;
  while (start > 0 && continues_sequence(text[start])) --start;
  return start;
}

std::size_t length_of_first(std::string_view text) {
  return std::find_if_not(text.begin() + 1, text.end(), continues_sequence) - text.begin();
}

}  // namespace

std::string to_utf8(int code) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const utf8proc_ssize_t length = utf8proc_encode_char(code, bytes.data());
  return {bytes.begin(), bytes.begin() + length};
}

int first_character(std::string_view text) {
  utf8proc_int32_t code = -1;
  utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  return code;
}

int last_character(std::string_view text) {
  return text.empty() ? -1 : first_character(text.substr(start_of_last(text)));
}

std::size_t character_count(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues_sequence);
}

bool has_category(int code, std::string_view category) {
  return code >= 0 && std::string_view(utf8proc_category_string(code)).starts_with(category);
}

bool is_word_character(int code) {
  return (has_category(code, "L") || has_category(code, "N") || has_category(code, "M")) && !is_unspaced(code);
}

std::size_t find_letter(std::string_view text) {
  for (std::size_t at = 0; at < text.size(); at += length_of_first(text.substr(at))) {
    if (has_category(first_character(text.substr(at)), "L")) return at;
  }
  return std::string_view::npos;
}

std::size_t length_without_end_spaces(std::string_view text) {
  while (is_white_space(last_character(text))) text = text.substr(0, start_of_last(text));
  return text.size();
}

std::string_view without_spaces(std::string_view text) {
  while (is_white_space(first_character(text))) text.remove_prefix(length_of_first(text));
  return text.substr(0, length_without_end_spaces(text));
}

std::vector<std::string_view> words_and_signs(std::string_view text) {
  std::vector<std::string_view> parts;
  utf8proc_int32_t state = 0;
  int previous = -1;
  bool in_word = false;
  for_each_character(text, [&](std::string_view bytes, int code) {
    const bool starts_grapheme = previous < 0 || code < 0 || utf8proc_grapheme_break_stateful(previous, code, &state);
    // An invisible character, such as a soft hyphen, ends no word.
    const bool goes_on = !is_white_space(previous) && !parts.empty() &&
                         (!starts_grapheme || has_category(code, "Cf") || (in_word && is_word_character(code)));
    previous = code;
    if (goes_on) {
      parts.back() = {parts.back().data(), parts.back().size() + bytes.size()};
    } else {
      parts.push_back(bytes);
      in_word = is_word_character(code);
    }
  });
  return parts;
}

}  // namespace nmt

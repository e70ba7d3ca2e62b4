#include "nmt/unicode/characters.h"

#include <unicode/brkiter.h>
#include <unicode/uchar.h>
#include <unicode/uscript.h>
#include <unicode/utf8.h>

#include <array>
#include <cstdint>
#include <memory>

#include "nmt/base/errors.h"

namespace nmt {
namespace {

constexpr int kFirstNonAscii = 0x80;

const std::uint8_t* unsigned_bytes(std::string_view text) { return reinterpret_cast<const std::uint8_t*>(text.data()); }

bool is_in_categories(int code, std::uint32_t mask) { return (U_GET_GC_MASK(code) & mask) != 0; }

std::vector<std::string_view> graphemes_of(std::string_view text) {
  std::vector<std::string_view> graphemes;
  // Printable ASCII has a grapheme in each byte, so most text spares the cost of ICU's iterator.
  if (std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; })) {
    for (std::size_t at = 0; at < text.size(); ++at) graphemes.push_back(text.substr(at, 1));
    return graphemes;
  }
  UErrorCode status = U_ZERO_ERROR;
  thread_local const std::unique_ptr<icu::BreakIterator> breaks(
      icu::BreakIterator::createCharacterInstance(icu::Locale::getRoot(), status));
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the length follows it.
  const icu::LocalUTextPointer utf8(utext_openUTF8(nullptr, text.data(), std::ssize(text), &status));
  if (breaks) breaks->setText(utf8.getAlias(), status);
  if (!breaks || U_FAILURE(status) != 0) throw Error("ICU cannot find graphemes: {}", u_errorName(status));
  for (int begin = 0, end = 0; (end = breaks->next()) != icu::BreakIterator::DONE; begin = end)
    graphemes.push_back(text.substr(begin, end - begin));
  return graphemes;
}

}  // namespace

std::pair<std::string_view, int> decode_first(std::string_view text) {
  const std::uint8_t* bytes = unsigned_bytes(text);
  const std::size_t size = text.size();
  std::size_t length = 0;
  UChar32 code = 0;
  U8_NEXT(bytes, length, size, code);  // NOLINT(bugprone-inc-dec-in-conditions): the macro is ICU's
  return {text.substr(0, code < 0 ? 1 : length), code};
}

bool is_white_space(int code) { return u_isspace(code) != 0; }

// The text rules depend on this set. Blocks never change, whereas scripts and line-break classes grow with Unicode.
bool is_southeast_asian(int code) {
  constexpr std::array kBlocks{UBLOCK_THAI,
                               UBLOCK_LAO,
                               UBLOCK_TIBETAN,
                               UBLOCK_MYANMAR,
                               UBLOCK_MYANMAR_EXTENDED_A,
                               UBLOCK_MYANMAR_EXTENDED_B,
                               UBLOCK_KHMER,
                               UBLOCK_KHMER_SYMBOLS,
                               UBLOCK_TAI_LE,
                               UBLOCK_NEW_TAI_LUE,
                               UBLOCK_TAI_THAM,
                               UBLOCK_TAI_VIET,
                               UBLOCK_BALINESE,
                               UBLOCK_JAVANESE};
  return code >= kFirstNonAscii && std::ranges::count(kBlocks, ublock_getCode(code)) > 0;
}

// The kana blocks also hold signs that belong to no one script, such as the mark of a long vowel.
bool is_han_or_kana(int code) {
  if (code < kFirstNonAscii) return false;
  UErrorCode status = U_ZERO_ERROR;
  if (uscript_getScript(code, &status) == USCRIPT_HAN) return u_charType(code) == U_OTHER_LETTER;
  const UBlockCode block = ublock_getCode(code);
  return block == UBLOCK_HIRAGANA || block == UBLOCK_KATAKANA ||
         (u_isalpha(code) != 0 && uscript_hasScript(code, USCRIPT_KATAKANA) != 0);
}

bool is_hangul_syllable(int code) { return code >= kFirstNonAscii && ublock_getCode(code) == UBLOCK_HANGUL_SYLLABLES; }

bool has_category(int code, std::string_view category) {
  return code >= 0 &&
         std::string_view(u_getPropertyValueName(UCHAR_GENERAL_CATEGORY, u_charType(code), U_SHORT_PROPERTY_NAME))
             .starts_with(category);
}

bool is_word_character(int code) {
  return is_in_categories(code, U_GC_L_MASK | U_GC_M_MASK | U_GC_N_MASK) && !is_unspaced(code);
}

int digit_value(int code) { return u_isdigit(code) != 0 ? u_charDigitValue(code) : -1; }

bool has_digit(std::string_view text) {
  bool found = false;
  for_each_character(text, [&](std::string_view /*bytes*/, int code) { found = found || u_isdigit(code) != 0; });
  return found;
}

std::string to_utf8(int code) {
  std::string text;
  return icu::UnicodeString(code).toUTF8String(text);
}

int first_character(std::string_view text) { return text.empty() ? -1 : decode_first(text).second; }

int last_character(std::string_view text) {
  return text.empty() ? -1 : first_character(text.substr(start_of_character(text, text.size() - 1)));
}

std::size_t character_count(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return !U8_IS_TRAIL(byte); });
}

// ICU's offsets have 32 bits, so it is given only the bytes that one character can have.
std::size_t start_of_character(std::string_view text, std::size_t offset) {
  const std::size_t from = offset - std::min<std::size_t>(offset, U8_MAX_LENGTH - 1);
  const std::uint8_t* bytes = unsigned_bytes(text) + from;
  auto start = static_cast<std::int32_t>(offset - from);
  U8_SET_CP_START(bytes, 0, start);
  return from + start;
}

std::size_t find_letter(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const auto [bytes, code] = decode_first(text.substr(at));
    if (u_isalpha(code) != 0) return at;
    at += bytes.size();
  }
  return std::string_view::npos;
}

std::size_t length_without_end_spaces(std::string_view text) {
  while (is_white_space(last_character(text))) text = text.substr(0, start_of_character(text, text.size() - 1));
  return text.size();
}

std::string_view without_spaces(std::string_view text) {
  while (is_white_space(first_character(text))) text.remove_prefix(decode_first(text).first.size());
  return text.substr(0, length_without_end_spaces(text));
}

std::vector<std::string_view> words_and_signs(std::string_view text) {
  std::vector<std::string_view> parts;
  bool in_word = false;
  int previous = ' ';
  for (const std::string_view grapheme : graphemes_of(text)) {
    for_each_character(grapheme, [&](std::string_view bytes, int code) {
      // An invisible character, such as a soft hyphen, ends no word.
      const bool goes_on =
          !is_white_space(previous) && (bytes.data() != grapheme.data() || u_charType(code) == U_FORMAT_CHAR ||
                                        (in_word && is_word_character(code)));
      previous = code;
      if (goes_on) {
        parts.back() = {parts.back().data(), parts.back().size() + bytes.size()};
      } else {
        parts.push_back(bytes);
        in_word = is_word_character(code);
      }
    });
  }
  return parts;
}

}  // namespace nmt

#include "nmt/unicode/letter_case.h"

#include <unicode/locid.h>
#include <unicode/uchar.h>
#include <unicode/unistr.h>

#include "nmt/unicode/characters.h"

namespace nmt {

std::string to_lower(std::string_view text) {
  std::string lower;
  return icu::UnicodeString::fromUTF8(text).toLower(icu::Locale::getRoot()).toUTF8String(lower);
}

// German has a capital ß, which keeps Maße apart from Masse.
std::string to_upper(std::string_view text) {
  std::string upper;
  return icu::UnicodeString::fromUTF8(text)
      .findAndReplace(u"ß", u"ẞ")
      .toUpper(icu::Locale::getRoot())
      .toUTF8String(upper);
}

std::string capitalised(std::string_view text) {
  if (first_character(text) < 0) return std::string(text);
  const auto [bytes, code] = decode_first(text);
  return to_utf8(u_totitle(code)).append(text.substr(bytes.size()));
}

// Unicode has lower-case letters for Cherokee, and so counts the usual ones as capitals, which its writers do not.
bool is_capital(int code) { return (u_isupper(code) != 0 || u_istitle(code) != 0) && !is_in(code, {{0x13A0, 0x13F5}}); }

// German text in capitals may keep its ß.
void LetterCounts::add(std::string_view text) {
  for_each_character(text, [&](std::string_view /*bytes*/, int code) {
    if (u_isalpha(code) != 0) ++(is_capital(code) ? upper : u_islower(code) != 0 && code != U'ß' ? lower : caseless);
  });
}

LetterCounts count_letters(std::string_view text) {
  LetterCounts counts;
  counts.add(text);
  return counts;
}

}  // namespace nmt

#include "nmt/unicode/language_names.h"

#include <unicode/locid.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <cctype>

namespace nmt {

std::string language_name(const std::string& tag) {
  icu::UnicodeString name;
  std::string text;
  return icu::Locale(tag.c_str()).getDisplayName(icu::Locale::getEnglish(), name).toUTF8String(text);
}

bool is_language_tag(std::string_view text) {
  return std::ranges::all_of(text,
                             [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '-' || byte == '_'; });
}

}  // namespace nmt

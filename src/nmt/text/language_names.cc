#include "nmt/text/language_names.h"

#include <unicode/locid.h>
#include <unicode/unistr.h>

namespace nmt {

std::string language_name(const std::string& tag) {
  icu::UnicodeString name;
  std::string text;
  return icu::Locale(tag.c_str()).getDisplayName(icu::Locale::getEnglish(), name).toUTF8String(text);
}

}  // namespace nmt

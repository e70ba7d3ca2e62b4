#include "nmt/unicode/language_names.h"

#include <unicode/locid.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "nmt/base/strings.h"
#include "nmt/unicode/letter_case.h"

namespace nmt {

std::string language_name(const std::string& tag) {
  icu::UnicodeString name;
  std::string text;
  return icu::Locale(tag.c_str()).getDisplayName(icu::Locale::getEnglish(), name).toUTF8String(text);
}

std::string language_named(std::string_view text) {
  const std::string name = to_lower(trimmed(text.substr(0, text.find('('))));
  const std::string code = is_language_tag(name) ? name.substr(0, name.find_first_of("-_")) : "";
  for (const char* const* known = icu::Locale::getISOLanguages(); *known != nullptr; ++known) {
    if (std::string_view(*known).size() != 2) continue;
    const icu::Locale locale(*known);
    icu::UnicodeString own;
    std::string own_name;
    locale.getDisplayLanguage(locale, own).toUTF8String(own_name);
    if (code == *known || name == to_lower(language_name(*known)) || name == to_lower(own_name)) return *known;
  }
  return {};
}

// ICU fills in the likely script and region, which makes zh the same as zh-Hans, and pt the same as pt-BR.
int language_match(const std::string& wanted, const std::string& offered) {
  if (lower_ascii(wanted) == lower_ascii(offered)) return 3;
  std::array locales{icu::Locale::createCanonical(wanted.c_str()), icu::Locale::createCanonical(offered.c_str())};
  const auto share = [&](auto part) { return std::string_view((locales[0].*part)()) == (locales[1].*part)(); };
  if (!is_language_tag(wanted) || *locales[0].getLanguage() == '\0' || !share(&icu::Locale::getLanguage)) return 0;
  UErrorCode status = U_ZERO_ERROR;
  for (icu::Locale& locale : locales) locale.addLikelySubtags(status);
  if (!share(&icu::Locale::getScript)) return 0;
  return share(&icu::Locale::getCountry) ? 2 : 1;
}

bool is_language_tag(std::string_view text) {
  return std::ranges::all_of(text,
                             [](unsigned char byte) { return std::isalnum(byte) != 0 || byte == '-' || byte == '_'; });
}

}  // namespace nmt

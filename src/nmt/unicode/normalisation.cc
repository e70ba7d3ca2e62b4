#include "nmt/unicode/normalisation.h"

#include <fmt/ranges.h>
#include <unicode/bytestream.h>
#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <algorithm>

#include <unicode/utf8.h>
#include "nmt/base/errors.h"
#include "nmt/base/strings.h"
#include "nmt/unicode/characters.h"

namespace nmt {
namespace {

constexpr std::string_view kReplacementCharacter = "\ufffd";
constexpr int kZeroWidthSpace = 0x200B;

bool is_printable_ascii(char byte) { return byte >= ' ' && byte <= '~'; }

bool is_information_separator(int code) { return code >= 0x1C && code <= 0x1F; }

bool separates_words(int code, TextRules rules) {
  return is_white_space(code) && (rules >= TextRules::v2 || !is_information_separator(code));
}

// Unicode also calls some unassigned code points ignorable, but the text rules keep those.
bool is_invisible(int code) {
  const auto category = u_charType(code);
  return category == U_CONTROL_CHAR ||
         (category != U_UNASSIGNED && u_hasBinaryProperty(code, UCHAR_DEFAULT_IGNORABLE_CODE_POINT) != 0);
}

// Putting combining marks in order takes quadratic time, so a run that no script has is normalised in parts, as in
// UAX 15. Returns the length of the first part.
std::size_t stream_safe_length(std::string_view text, const icu::Normalizer2& normalizer) {
  constexpr int kLongestRun = 100;
  std::size_t length = 0;
  for (int run = 0; length < text.size() && text.size() > kLongestRun;) {
    const std::size_t start = length;
    UChar32 code = 0;
    // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): the macro is ICU's.
    U8_NEXT_OR_FFFD(reinterpret_cast<const std::uint8_t*>(text.data()), length, text.size(), code);
    run = normalizer.hasBoundaryBefore(code) != 0 ? 0 : run + 1;
    if (run > kLongestRun) return start;
  }
  return text.size();
}

std::string compose(std::string_view text,
                    decltype(&icu::Normalizer2::getNFCInstance) form = icu::Normalizer2::getNFCInstance) {
  UErrorCode status = U_ZERO_ERROR;
  std::string composed;
  icu::StringByteSink sink(&composed);
  const icu::Normalizer2* normalizer = form(status);
  while (!text.empty() && U_SUCCESS(status) != 0) {
    const std::size_t length = stream_safe_length(text, *normalizer);
    normalizer->normalizeUTF8(0, text.substr(0, length), sink, nullptr, status);
    text.remove_prefix(length);
  }
  if (U_FAILURE(status) != 0) throw Error("cannot normalise text: {}", u_errorName(status));
  return composed;
}

// These invisible characters are part of a word's spelling: ZWNJ and ZWJ, the variation selectors, Mongolian's vowel
// separator, and the tags of an emoji flag.
bool shapes_its_neighbours(int code) {
  return is_in(code, {{0x180B, 0x180F}, {0x200C, 0x200D}, {0xFE00, 0xFE0F}, {0xE0020, 0xE007F}, {0xE0100, 0xE01EF}});
}

void append_visible(std::string_view word, std::string& text) {
  bool has_visible = false;
  bool marks_words = false;
  for_each_character(word, [&](std::string_view /*bytes*/, int code) {
    has_visible = has_visible || !is_invisible(code);
    marks_words = marks_words || is_southeast_asian(code);
  });
  if (!has_visible) return;
  for_each_character(word, [&](std::string_view bytes, int code) {
    if (!is_invisible(code) || shapes_its_neighbours(code) || (code == kZeroWidthSpace && marks_words)) text += bytes;
  });
}

// Calls visit(word) for each run of bytes between ASCII white space.
template <class Visit>
void for_each_word(std::string_view text, const Visit& visit) {
  const auto* start = std::find_if_not(text.begin(), text.end(), is_ascii_space);
  while (start != text.end()) {
    const auto* end = std::find_if(start, text.end(), is_ascii_space);
    visit(std::string_view(start, end));
    start = std::find_if_not(end, text.end(), is_ascii_space);
  }
}

void append_word(std::string_view word, std::string& text) {
  if (!text.empty() && !word.empty()) text += ' ';
  text += word;
}

// The run holds no ASCII white space, but may hold other spaces.
void append_normalised(std::string_view run, TextRules rules, std::string& text) {
  std::string spaced;
  for_each_character(run, [&](std::string_view bytes, int code) {
    spaced += code <= 0 ? kReplacementCharacter : separates_words(code, rules) ? " " : bytes;
  });
  for_each_word(spaced, [&](std::string_view word) {
    std::string visible;
    if (rules >= TextRules::v2) append_visible(word, visible);
    append_word(to_nfc(rules >= TextRules::v2 ? visible : word), text);
  });
}

}  // namespace

bool repair_utf8(std::string& text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte > 0 && byte < 0x80; })) return true;
  std::string repaired;
  for_each_character(text,
                     [&](std::string_view bytes, int code) { repaired += code <= 0 ? kReplacementCharacter : bytes; });
  text.swap(repaired);
  return text.size() == repaired.size();
}

// The text rules differ from NFC in one pair: an open Hangul syllable absorbs the archaic vowel U+11A7 that follows it.
std::string to_nfc(std::string_view text) {
  constexpr std::string_view kOYae = "\u11a7";
  std::string composed = compose(text);
  if (composed.find(kOYae) == std::string::npos) return composed;
  std::string kept;
  for_each_character(composed, [&](std::string_view bytes, int /*code*/) {
    if (bytes != kOYae || u_getIntPropertyValue(last_character(kept), UCHAR_HANGUL_SYLLABLE_TYPE) != U_HST_LV_SYLLABLE)
      kept += bytes;
  });
  return compose(kept);
}

std::string to_nfd(std::string_view text) { return compose(text, icu::Normalizer2::getNFDInstance); }

// NFKC would also turn symbols such as ² and ™ into other text, so it gets only letters, digits and punctuation.
std::string without_typography(std::string_view text) {
  constexpr std::u32string_view kApostrophes = U"'‘’‚‛‹›ʼ´′＇";
  std::string plain;
  for_each_character(text, [&](std::string_view bytes, int code) {
    if (bytes.size() == 1) {
      plain += bytes;
    } else if (kApostrophes.find(static_cast<char32_t>(code)) != std::u32string_view::npos) {
      plain += '\'';
    } else if (u_hasBinaryProperty(code, UCHAR_QUOTATION_MARK) != 0) {
      plain += '"';
    } else if (u_hasBinaryProperty(code, UCHAR_DASH) != 0) {
      plain += '-';
    } else {
      plain += u_isalnum(code) != 0 || u_ispunct(code) != 0 ? compose(bytes, icu::Normalizer2::getNFKCInstance) : bytes;
    }
  });
  return plain;
}

std::string normalise(std::string_view line, TextRules rules) {
  std::string text;
  text.reserve(line.size());
  for_each_word(line, [&](std::string_view run) {
    std::ranges::all_of(run, is_printable_ascii) ? append_word(run, text) : append_normalised(run, rules, text);
  });
  return text;
}

bool is_blank(std::string_view line) {
  const auto is_visible_ascii = [](char byte) { return byte != ' ' && is_printable_ascii(byte); };
  return std::ranges::none_of(line, is_visible_ascii) && normalise(line, TextRules::latest).empty();
}

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  for_each_word(text, [&](std::string_view word) { words.push_back(word); });
  return words;
}

std::string join_words(Words words) { return fmt::format("{}", fmt::join(words, " ")); }

}  // namespace nmt

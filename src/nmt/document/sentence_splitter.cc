#include "nmt/document/sentence_splitter.h"

#include <re2/re2.h>
#include <unicode/brkiter.h>
#include <unicode/resbund.h>

#include <algorithm>
#include <array>
#include <set>

#include "nmt/base/errors.h"
#include "nmt/base/strings.h"
#include "nmt/unicode/characters.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {
namespace {

// ICU has abbreviations for only seven languages, and even there it lacks some that mostly stand before a name. Titles
// and Latin ones turn up in any language.
constexpr std::string_view kSharedAbbreviations = " cf dr e.g i.e jr mlle mme mr mrs ms mt prof st vs ";

struct LocalAbbreviations {
  std::string_view languages;
  std::string_view words;
};

// Elsewhere many of these are words: "sen" in Finnish, "Gen" in German, "dra" in Swedish.
constexpr std::array<LocalAbbreviations, 9> kLocalAbbreviations{{{" en ", " ca fr gen gov sen sr "},
                                                                 {" de ", " bzw ca fr hr ing vgl z.b "},
                                                                 {" nl ", " ca hr ing sr vgl "},
                                                                 {" da nb nn no sv ", " ca fr hr ing "},
                                                                 {" ca es gl pt ", " dra fr ing sr sra "},
                                                                 {" it pt ", " ca gen gov sen "},
                                                                 {" cs it ro sk ", " ing "},
                                                                 {" cs pl ro sk ", " gen "},
                                                                 {" fr ", " fr ing sr "}}};
// These abbreviations are also words, or may end a sentence, so they count only before a number.
constexpr std::string_view kAbbreviationsBeforeNumbers =
    " abb approx art ca ch ext fig max min no nos nr p pp ref sec tel v ver vol ";
// So do these of ICU's, in their own case.
constexpr std::string_view kWordsAmongAbbreviations =
    " AA AB AD Act All Alt App Art As Ben Best Bien By CA Cap Card DC Do Ed Ex Gb Go Hat Hz I Id In Is Jam Jan Job Joe "
    "Kb"
    " Kit Lib Link Long Mar Mart Max Mb OK Ok On Or PC PIN Port Pro RAM Rol So Sol Test To Up am aux bull cam col com "
    "dez"
    " jeu mar mer pal quart set ver vid voit ";
// These languages write an ordinal as a number with a full stop.
constexpr std::string_view kOrdinalLanguages = " cs da de et fi hr hu is lv nb nn no pl sk sl sr tr ";

bool is_digit(int code) { return code >= '0' && code <= '9'; }

void check_icu(UErrorCode status) {
  if (U_FAILURE(status) != 0) throw Error("ICU cannot split sentences: {}", u_errorName(status));
}

// ICU's own filter would also find these at the end of a longer word, so that no sentence could end in "Maier."
std::set<std::string, std::less<>> icu_abbreviations(const icu::Locale& locale) {
  UErrorCode status = U_ZERO_ERROR;  // Most languages have no list, which is no failure.
  const icu::ResourceBundle list =
      icu::ResourceBundle("ICUDATA-brkitr", locale, status).get("exceptions", status).get("SentenceBreak", status);
  std::set<std::string, std::less<>> abbreviations;
  // For a language that it does not know, ICU falls back on that of the machine.
  if (U_FAILURE(status) != 0 || list.getLocale().getLanguage() != std::string_view(locale.getLanguage())) return {};
  for (int i = 0; i < list.getSize(); ++i) {
    std::string entry;
    list.getStringEx(i, status).toUTF8String(entry);
    for (const std::string_view word : split_words(entry)) {
      if (word.ends_with('.')) abbreviations.emplace(word.substr(0, word.size() - 1));
    }
  }
  return abbreviations;
}

}  // namespace

struct SentenceSplitter::Rules {
  [[nodiscard]] std::set<std::size_t> unicode_starts(std::string_view text) const {
    UErrorCode status = U_ZERO_ERROR;
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the length follows it.
    const icu::LocalUTextPointer utf8(utext_openUTF8(nullptr, text.data(), std::ssize(text), &status));
    const std::unique_ptr<icu::BreakIterator> breaks(prototype->clone());
    breaks->setText(utf8.getAlias(), status);
    check_icu(status);
    std::set<std::size_t> starts;
    for (int at = breaks->next(); at != icu::BreakIterator::DONE; at = breaks->next()) starts.insert(at);
    return starts;
  }

  // `sentence` ends with the full stop, and `next` is the first character after the spaces.
  [[nodiscard]] bool ends_with_abbreviation(std::string_view sentence, int next) const {
    const std::string_view before = sentence.substr(0, sentence.size() - 1);
    const std::string_view word = before.substr(before.find_last_of(" \t(\"") + 1);
    if (word.empty()) return false;  // A tokeniser leaves an abbreviation its full stop.
    if (kWordsAmongAbbreviations.find(' ' + std::string(word) + ' ') != std::string_view::npos) return is_digit(next);
    const std::string_view last_letters = word.substr(word.rfind('.') + 1);  // As in J.P. Morgan
    const bool is_initial = character_count(last_letters) == 1 && has_category(first_character(last_letters), "Lu");
    const bool is_ordinal = has_ordinals && word.size() <= 2 && std::ranges::all_of(word, is_digit);
    const bool is_dotted = word.find('.') != std::string_view::npos && has_category(next, "Ll");  // As in 5 p.m. today
    return is_initial || is_ordinal || is_dotted || abbreviations.contains(word) ||
           is_listed(word, abbreviations_in_any_case) ||
           (is_digit(next) && is_listed(word, kAbbreviationsBeforeNumbers));
  }

  // Decides on a border that Unicode's rules or a lone full stop propose.
  [[nodiscard]] bool confirms(std::string_view sentence, std::string_view spaces, int next) const {
    constexpr int kAscii = 0x80;
    if (spaces.find_first_of("\n\r") != std::string_view::npos) return true;
    const int last = last_character(sentence);
    const bool has_footnote = last == '.' && (next == '[' || is_digit(next));
    if (spaces.empty() && last < kAscii && next < kAscii && !has_footnote) return false;  // As in a?b=1
    if (last == '.')
      return (next != '.' || !(sentence.ends_with(" .") || sentence.ends_with(".."))) &&
             !ends_with_abbreviation(sentence, next);
    return last == '!' || last == '?' || !has_category(next, "Ll");  // As in "Stop!" she said.
  }

  std::unique_ptr<icu::BreakIterator> prototype;
  std::set<std::string, std::less<>> abbreviations;
  std::string abbreviations_in_any_case;
  bool has_ordinals = false;
};

SentenceSplitter::SentenceSplitter(const std::string& language) {
  const std::string code = language.empty() ? "en" : lower_ascii(language.substr(0, language.find_first_of("-_")));
  UErrorCode status = U_ZERO_ERROR;
  const icu::Locale locale(code.c_str());
  std::unique_ptr<icu::BreakIterator> prototype(icu::BreakIterator::createSentenceInstance(locale, status));
  check_icu(status);
  std::string listed(kSharedAbbreviations);
  for (const auto& [languages, words] : kLocalAbbreviations) {
    if (language.empty() || is_listed(code, languages)) listed += words;
  }
  rules_ = std::make_shared<const Rules>(
      Rules{std::move(prototype), icu_abbreviations(locale), std::move(listed), is_listed(code, kOrdinalLanguages)});
}

std::vector<std::size_t> SentenceSplitter::sentence_ends(std::string_view text) const {
  text = text.substr(0, length_without_end_spaces(text));
  std::set<std::size_t> starts = rules_->unicode_starts(text);
  // Unicode's rules never start a sentence in lower case. In tokenised text, a full stop on its own tells.
  for (std::size_t at = 0; (at = text.find(" . ", at)) != std::string_view::npos; at += 2) starts.insert(at + 3);
  // Nor do they start one with a number or a dash, or after the mark of a footnote.
  static const RE2 border(
      R"re([^\s.!?][.!?]+["')\x{201D}\x{2019}]* +()(?:[-\x{2013}\x{2014}$\x{20AC}#\d\[]|\.\.|\x{2026})|[a-z]{2}[.!?]()(?:\[\d+\]|\d{1,3}(?: |$)))re");
  std::array<re2::StringPiece, 3> match;
  for (std::size_t at = 0;
       border.Match({text.data(), text.size()}, at, text.size(), RE2::UNANCHORED, match.data(), match.size());)
    starts.insert(at = (match[1].data() != nullptr ? match[1] : match[2]).data() - text.data());
  // Any full stop does, in the text of someone who writes no capitals.
  if (has_category(first_character(text.substr(std::min(find_letter(text), text.size()))), "Ll")) {
    for (std::size_t at = 0; (at = text.find(". ", at)) != std::string_view::npos; at += 2) {
      if (at > 0 && text[at - 1] != '.') starts.insert(at + 2);
    }
  }

  std::vector<std::size_t> ends;
  std::size_t first = 0;
  std::size_t first_letter = find_letter(text);
  for (const std::size_t start : starts) {
    const std::size_t end = length_without_end_spaces(text.substr(0, start));
    // What has no letter, such as the number of a list's item, stays with the sentence that follows.
    if (start == text.size() || end <= first_letter) continue;
    const std::string_view rest = without_spaces(text.substr(start));
    if (!rules_->confirms(text.substr(first, end - first), text.substr(end, start - end), first_character(rest)))
      continue;
    const std::size_t next_letter = find_letter(text.substr(end));
    ends.push_back(first = end);
    if (next_letter == std::string_view::npos) break;
    first_letter = end + next_letter;
  }
  return ends;
}

}  // namespace nmt

#include "nmt/text/entry_survey.h"

#include "nmt/unicode/characters.h"
#include "nmt/unicode/letter_case.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {
namespace {

// Accents and modifiers such as the h of kʰ do not count. A Chinese, Japanese or Korean character counts as three.
int letters_in(std::string_view token) {
  int letters = 0;
  for_each_character(token, [&](std::string_view /*bytes*/, int code) {
    if (has_category(code, "M") || has_category(code, "Lm")) return;
    letters += is_han_or_kana(code) || is_hangul_syllable(code) ? 3 : 1;
  });
  return letters;
}

// Tags are written as V;PST, 3 or <de>.
bool looks_like_tag(std::string_view token) {
  const LetterCounts letters = count_letters(token);
  return token.starts_with('<') || (letters.all() == letters.upper && (letters.upper > 0 || has_digit(token)));
}

}  // namespace

void EntrySurvey::add(std::string_view line) {
  constexpr std::int64_t kMostLines = 20'000;
  constexpr int kMostWords = 2;
  constexpr int kMostLetters = 30;
  constexpr int kLongestSymbol = 3;
  constexpr std::u32string_view kSentenceEnds = U".!?。！？।។";
  // Sentences show themselves soon, and then cost no more time.
  constexpr std::int64_t kLinesToTell = 1000;
  if (lines_ == kMostLines || (lines_ == kLinesToTell && !has_entries())) return;
  const std::string text = normalise(line, TextRules::latest);
  if (text.empty()) return;
  int words = 0;
  int tags = 0;
  int letters = 0;
  for (const std::string_view token : split_words(text)) {
    const bool is_tag = looks_like_tag(token);
    ++counts_[std::string(token)];
    if (words + tags > 0) later_tokens_.emplace(token);
    ++(is_tag ? tags : words);
    const int length = letters_in(token);
    letters_ += length;
    letters += is_tag ? 0 : length;
    long_tokens_ += !is_tag && length > kLongestSymbol ? 1 : 0;
    tokens_with_letters_ += find_letter(token) != std::string_view::npos ? 1 : 0;
  }
  ++lines_;
  tokens_ += words + tags;
  lines_with_words_ += words > 0 ? 1 : 0;
  // A line that is all in capitals has words, and no tags.
  const bool is_short = words > 0 ? words <= kMostWords && letters <= kMostLetters : tags <= kMostWords;
  if (is_short && kSentenceEnds.find(static_cast<char32_t>(last_character(text))) == std::u32string_view::npos)
    ++short_lines_;
}

bool EntrySurvey::has_spaced_symbols() const {
  constexpr std::size_t kMostSymbols = 600;
  constexpr std::int64_t kLongestMean = 24;
  constexpr double kMostLettersInSymbol = 2.4;
  // Short tags after a word would pass for symbols, but for that word's length.
  return counts_.size() <= kMostSymbols && 2 * long_tokens_ < lines_ && tokens_ > 2 * lines_ &&
         tokens_ <= kLongestMean * lines_ && 2 * tokens_with_letters_ > tokens_ &&
         static_cast<double>(letters_) <= kMostLettersInSymbol * static_cast<double>(tokens_);
}

bool EntrySurvey::has_trailing_tags() const {
  constexpr std::int64_t kMostTags = 8;
  const std::int64_t later = tokens_ - lines_;
  return later >= lines_ && later <= kMostTags * lines_ && later >= 10 * std::ssize(later_tokens_) &&
         counts_.size() > 3 * later_tokens_.size();
}

// A Vietnamese word has spaces between its syllables, so a list may have many entries that seem longer.
bool EntrySurvey::has_entries() const {
  return has_spaced_symbols() || has_trailing_tags() || 4 * short_lines_ > 3 * lines_;
}

std::optional<Speller> EntrySurvey::speller() const {
  constexpr std::int64_t kLeastCount = 3;
  if (has_trailing_tags()) return Speller{later_tokens_};
  if (has_spaced_symbols()) return std::nullopt;
  Speller speller;
  for (const auto& [token, count] : counts_) {
    if (2 * lines_with_words_ > lines_ && count >= kLeastCount && looks_like_tag(token)) speller.symbols.insert(token);
  }
  return speller;
}

}  // namespace nmt

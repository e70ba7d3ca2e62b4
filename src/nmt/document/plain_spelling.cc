#include "nmt/document/plain_spelling.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "nmt/unicode/characters.h"
#include "nmt/unicode/letter_case.h"

namespace nmt {
namespace {

// Shorter words in capitals are mostly acronyms, and shorter ones stay in lower case in a title.
constexpr int kLongWord = 4;

// A word or a sign outside the spans.
struct SpelledPart : Edit {
  LetterCounts letters;
  bool follows_apostrophe = false;  // The part is an ending, such as the s of "man's".
};

std::vector<SpelledPart> spelled_parts(std::string_view sentence, std::span<const Span> spans,
                                       const SourceAlphabet& alphabet) {
  std::vector<SpelledPart> parts;
  for (const std::string_view written : words_and_signs(sentence)) {
    const auto begin = static_cast<std::size_t>(written.data() - sentence.data());
    const TextRange range{begin, begin + written.size()};
    while (!spans.empty() && spans[0].end <= begin) spans = spans.subspan(1);
    if (is_white_space(first_character(written)) || (!spans.empty() && spans[0].begin < range.end)) continue;
    const bool is_ending = parts.size() >= 2 && parts.back().text == "'" && parts.back().end == begin &&
                           parts[parts.size() - 2].end == parts.back().begin;
    parts.push_back({{range, alphabet.reading_of(sentence, range).value_or(std::string(written))},
                     count_letters(written),
                     is_ending});
  }
  return parts;
}

std::string likeliest_case(const SpelledPart& word, const SourceAlphabet& alphabet) {
  std::string lower = to_lower(word.text);
  if (word.follows_apostrophe && word.letters.all() <= 2) return lower;
  // A word's count with a capital includes the sentences that it begins, so that form must be clearly the likelier.
  const double handicap = std::log(4.0);
  return std::ranges::min(std::array{lower, capitalised(lower), word.text}, {}, [&](const std::string& form) {
    return alphabet.surprise(form) + (form == lower ? 0 : handicap);
  });
}

// Names and German nouns have capitals too, so what tells is a capital on a word that mostly has none.
bool is_title(std::span<SpelledPart* const> words, const SourceAlphabet& alphabet) {
  std::vector<const SpelledPart*> with_capital;
  for (const SpelledPart* word : words.subspan(1)) {
    if (word->letters.upper > 0) {
      with_capital.push_back(word);
    } else if (word->letters.all() > kLongWord) {
      return false;
    }
  }
  if (with_capital.empty() || 2 * with_capital.size() < words.size() - 1) return false;
  const auto is_odd = [&](const SpelledPart* word) {
    return count_letters(likeliest_case(*word, alphabet)).upper < word->letters.upper;
  };
  return 2 * std::ranges::count_if(with_capital, is_odd) > std::ssize(with_capital);
}

// Returns the runs of words in capitals that are stressed, unlike acronyms, after it has given them their usual case.
std::vector<TextRange> recase_stressed(std::span<SpelledPart* const> words, const SourceAlphabet& alphabet) {
  const auto is_stressed = [&](const SpelledPart* word) {
    if (word->letters.upper < kLongWord) return false;
    const std::string usual = likeliest_case(*word, alphabet);
    return usual != word->text && alphabet.knows(usual);
  };
  const auto has_capitals = [](const SpelledPart* word) { return word->letters.upper > 0 && word->letters.lower == 0; };
  std::vector<TextRange> runs;
  for (auto first = words.begin(); (first = std::find_if(first, words.end(), has_capitals)) != words.end();) {
    const std::span run(first, std::find_if_not(first, words.end(), has_capitals));
    first += std::ssize(run);
    if (std::ranges::none_of(run, is_stressed)) continue;
    for (SpelledPart* word : run) word->text = likeliest_case(*word, alphabet);
    runs.push_back({run.front()->begin, run.back()->end});
  }
  return runs;
}

void recase(std::string_view sentence, std::span<SpelledPart* const> words, const SourceAlphabet& alphabet,
            PlainSpelling& spelling) {
  LetterCounts letters;
  for (const SpelledPart* word : words) {
    letters.upper += word->letters.upper;
    letters.lower += word->letters.lower;
    letters.caseless += word->letters.caseless;
  }
  SpelledPart& first = *words[0];
  const bool begins_with_capital = is_capital(first_character(first.of(sentence)));
  spelling.first_word = first.begin;
  spelling.is_in_capitals = letters.are_capitals();
  spelling.is_in_title_case = !spelling.is_in_capitals && begins_with_capital && is_title(words, alphabet);
  if (spelling.has_no_case()) {
    for (SpelledPart* word : words) word->text = likeliest_case(*word, alphabet);
  } else {
    spelling.capitals = recase_stressed(words, alphabet);
  }
  // A model of cased text has seen few sentences without a first capital. A word or two are no sentence.
  constexpr std::size_t kFewestWords = 3;
  if (!begins_with_capital) {
    spelling.gained_first_capital = first.begin == 0 && words.size() >= kFewestWords &&
                                    first.text != capitalised(first.text) && alphabet.knows(capitalised(first.text));
    if (spelling.gained_first_capital) first.text = capitalised(first.text);
    return;
  }

  // A word that seldom begins a sentence would fall into pieces with its capital.
  const std::string usual = capitalised(first.text);
  const std::string lower = to_lower(usual);
  const bool prefers_lower = usual == capitalised(lower) && !alphabet.knows(usual) && alphabet.knows(lower);
  first.text = prefers_lower ? lower : alphabet.reading_of(usual, {0, usual.size()}).value_or(first.text);
  spelling.lost_first_capital = !is_capital(first_character(first.text));
}

}  // namespace

PlainSpelling find_plain_spelling(std::string_view sentence, std::span<const Span> spans,
                                  const SourceAlphabet& alphabet) {
  std::vector<SpelledPart> parts = spelled_parts(sentence, spans, alphabet);
  std::vector<SpelledPart*> words;
  for (SpelledPart& part : parts) {
    if (part.letters.all() > 0) words.push_back(&part);
  }
  PlainSpelling spelling;
  if (!words.empty() && !alphabet.is_in_capitals()) recase(sentence, words, alphabet, spelling);
  for (SpelledPart& part : parts) {
    if (part.text != part.of(sentence)) spelling.edits.push_back({part.range(), std::move(part.text)});
  }
  return spelling;
}

}  // namespace nmt

#include "nmt/translate/stand_ins.h"

#include <algorithm>

#include "nmt/text/marks.h"
#include "nmt/unicode/characters.h"
#include "nmt/unicode/letter_case.h"

namespace nmt {

StandIns::StandIns(const Vocabularies& vocabularies) : are_marks(has_marks(vocabularies)) {
  const Vocabulary& target = vocabularies.target;
  if (are_marks) {
    for (const std::string_view mark : kMarks) words.push_back({std::string(mark), target.id(mark)});
    return;
  }
  if (vocabularies.has_features()) return;

  // Short words that two languages share are mostly different words, as "hat" is in English and German.
  constexpr int kFewestLetters = 4;
  constexpr std::size_t kEnough = 12;
  const auto start_of_word = [&](int side) {
    return std::string(vocabularies.segmenter(side).subwords ? kSpaceMark : "");
  };
  for (const std::string& token : std::span(vocabularies.source.words()).subspan(kSpecialCount)) {
    if (!token.starts_with(start_of_word(0))) continue;
    const std::string word = token.substr(start_of_word(0).size());
    const WordId copy = target.id(start_of_word(1) + word);
    if (copy == kUnknown || word.empty()) continue;
    const LetterCounts letters = count_letters(word);
    if (word.find_first_not_of("0123456789") == std::string::npos) {
      // A model writes smaller numbers out in words, and takes larger ones for years.
      if (word.size() == 2 && word[0] != '0' && numbers.size() < kEnough) numbers.push_back({word, copy});
    } else if (is_capital(first_character(word)) && letters.all() >= kFewestLetters && words.size() < kEnough &&
               static_cast<std::size_t>(letters.all()) == character_count(word)) {
      words.push_back({word, copy});
    }
  }
}

}  // namespace nmt

#include "nmt/translate/loops.h"

#include <gtest/gtest.h>

namespace nmt::test {
namespace {

// Both texts are pieces between spaces, with _ for the mark of a space.
std::string without_loops(const std::string& source, const std::string& target) {
  Vocabularies vocabularies;
  const auto ids_of = [](const std::string& text, Vocabulary& vocabulary) {
    std::vector<WordId> ids;
    for (const std::string_view piece : split_words(text))
      ids.push_back(
          vocabulary.add(piece[0] == '_' ? std::string(kSpaceMark).append(piece.substr(1)) : std::string(piece)));
    return ids;
  };
  const Sentence sentence{.source = {.ids = ids_of(source, vocabularies.source)}};
  Hypothesis hypothesis{.words = ids_of(target, vocabularies.target)};
  hypothesis.attention.resize(hypothesis.words.size());
  remove_loops(hypothesis, sentence, vocabularies);
  EXPECT_EQ(hypothesis.attention.size(), hypothesis.words.size());
  std::string text;
  for (const std::string& piece : vocabularies.target.to_tokens(hypothesis.words))
    text += piece.starts_with(kSpaceMark) ? '_' + piece.substr(kSpaceMark.size()) : piece;
  return text;
}

TEST(Loops, AreKeptOnce) {
  EXPECT_EQ(without_loops("_dog", "_Hund _Hund ."), "_Hund.");
  EXPECT_EQ(without_loops("_a _b _c _d", "_x _y z _y z _y z _w _w _w"), "_x_yz_w");
  EXPECT_EQ(without_loops("_a _b _c _d", "_x ab ab ab ab ab"), "_xab");
}

TEST(Loops, AreNotWhatALanguageOrTheSourceRepeats) {
  EXPECT_EQ(without_loops("_a _b _c _d", "_die _die _Schi f f f ahrt _1 0 0 0 0 0 . . ."),
            "_die_die_Schifffahrt_100000...");
  EXPECT_EQ(without_loops("_ha _ha _ha", "_ja _ja _ja"), "_ja_ja_ja");
}

}  // namespace
}  // namespace nmt::test

#include <gmock/gmock.h>

#include <random>

#include "nmt/text/segmenter.h"
#include "nmt/text/subword_training.h"
#include "nmt/unicode/characters.h"

namespace nmt::test {
namespace {

std::vector<std::string> sentences() {
  return {"the dog sees a cat", "le chien voit un chat", "a red caf\u00e9 <2de>"};
}

// Half of the characters come from where rules apply, and the rest from all of Unicode.
std::string random_text(std::mt19937& random) {
  static const std::vector<std::string> awkward{" ",      "\t",     "the",    "e",      "\u0301", "\u00ad", "\u00a0",
                                                "\u200b", "\u200d", "\u2581", "\u2585", "\u2047", "\ufffd", "\x01",
                                                "<unk>",  "<s>",    "</s>",   "<0x41>", "<2de>",  "\u0e01", "\u095b"};
  std::string text;
  for (auto length = random() % 20; length > 0; --length) {
    const auto code = static_cast<int>(1 + random() % (random() % 2 == 0 ? 0x3000 : 0x10FFFF));
    const bool is_surrogate = has_category(code, "Cs");
    text += random() % 2 == 0 || is_surrogate ? awkward[random() % awkward.size()] : to_utf8(code);
  }
  return text;
}

Vocabulary alphabet_of(const Subwords& subwords) {
  Vocabulary vocabulary;
  for (const std::string& piece : subwords.alphabet()) vocabulary.add(piece);
  return vocabulary;
}

TEST(Subwords, WithByteFallbackCuttingAndJoiningGivesAnyNormalisedTextBack) {
  std::mt19937 random(1);
  for (const SubwordType type : {SubwordType::unigram, SubwordType::bpe}) {
    const Segmenter segmenter{
        train_subwords(sentences(), {.vocab_size = 330, .type = type, .byte_fallback = true, .symbols = {"<2de>"}})};
    const Vocabulary vocabulary = alphabet_of(*segmenter.subwords);
    for (int round = 0; round < 5000; ++round) {
      const std::string text = normalise(random_text(random), TextRules::latest);
      ASSERT_EQ(normalise(text, TextRules::latest), text);
      std::vector<std::string> tokens = segmenter.split(text, TextRules::latest);
      segmenter.cut_unknown(tokens, vocabulary);
      std::vector<WordId> ids;
      for (const std::string& token : tokens) ids.push_back(vocabulary.id(token));
      ASSERT_THAT(ids, testing::Each(testing::Ge(kSpecialCount))) << testing::PrintToString(tokens);
      ASSERT_EQ(segmenter.join(vocabulary.to_tokens(ids)), text);
    }
  }
}

TEST(Subwords, APieceThatTheVocabularyLacksIsCutIntoTheFewestThatItHas) {
  const Segmenter segmenter{train_subwords(sentences(), {.vocab_size = 200, .type = SubwordType::bpe})};
  Vocabulary vocabulary = alphabet_of(*segmenter.subwords);
  for (const char* piece : {"\u2581ch", "\u2581c", "hien"}) vocabulary.add(piece);
  std::vector<std::string> tokens = segmenter.split("chien \u65e5", TextRules::latest);
  ASSERT_THAT(tokens, testing::ElementsAre("\u2581chien", "\u2581", "\u65e5"));
  segmenter.cut_unknown(tokens, vocabulary);
  EXPECT_THAT(tokens, testing::ElementsAre("\u2581c", "hien", "\u2581", "\u65e5"));
}

TEST(Subwords, EveryPartOfALongLineCounts) {
  const Subwords subwords = train_subwords({std::string(9000, 'a') + "q", "b\u2585z"}, {.vocab_size = 30});
  EXPECT_TRUE(subwords.is_piece("q"));
  EXPECT_TRUE(subwords.is_piece("z"));
}

}  // namespace
}  // namespace nmt::test

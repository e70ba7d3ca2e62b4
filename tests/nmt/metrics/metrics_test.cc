// The expected scores are sacreBLEU's.
#include "nmt/metrics/metrics.h"

#include <gtest/gtest.h>

#include "nmt/unicode/normalisation.h"

namespace nmt {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

template <class Metric>
double score_of(Metric metric, const Pairs& pairs) {
  for (const auto& [hypothesis, reference] : pairs) metric.add(hypothesis, {&reference, 1});
  return metric.score();
}

TEST(Metrics, The13aRulesKeepNumbersWhole) {
  EXPECT_EQ(
      join_words(split_words(tokenize_for_bleu("It's 3,5.-4 &amp;lt; a-b...(1-2), x.5", BleuTokenizer::mteval_13a))),
      "It's 3,5 . -4 < a-b . . . ( 1 - 2 ) , x . 5");
}

TEST(Metrics, ScoresEqualSacreBleus) {
  const Pairs pairs{{"Ein Mann läuft über die Straße.", "Ein Mann geht über die große Straße."},
                    {"the the the cat, sat on a mat", "the cat sat on a mat, today"},
                    {"", "Nichts"},
                    {"zu lang", "ja"}};
  EXPECT_NEAR(score_of(Bleu(BleuTokenizer::mteval_13a), pairs), 27.3767, 1e-4);
  EXPECT_NEAR(score_of(Bleu(BleuTokenizer::none), pairs), 18.1355, 1e-4);
  EXPECT_NEAR(score_of(ChrF(), pairs), 51.9675, 1e-4);
  EXPECT_EQ(score_of(Bleu(BleuTokenizer::none), {{"a b", "a b"}}), 0);
  EXPECT_EQ(score_of(ChrF(), {}), 0);
}

// The first reference of the second sentence is not NFC, and so matches two words fewer than it seems to.
template <class Metric>
double score_with_references(Metric metric, std::size_t count) {
  const std::array<std::array<std::string, 3>, 3> sentences{
      {{"我们在2020年看到了 3.5 个“苹果”。", "我们在2020年看到3.5个苹果。", "2020年，我们看到了“苹果”"},
       {"Ein Caf\u00e9 für \u09b9\u09af\u09bc, bitte!", "Ein Cafe\u0301 für \u09b9\u09df, bitte!",
        "Bitte ein Café für dich!"},
       {"the cat sat on the mat today", "the cat sat on a mat", "a cat sat on the mat today too"}}};
  for (const auto& sentence : sentences) metric.add(sentence[0], References(sentence).subspan(1, count));
  return metric.score();
}

TEST(Metrics, EachTokeniserEqualsSacreBleusWithOneReferenceAndWithTwo) {
  using enum BleuTokenizer;
  for (const auto& [tokenizer, one, two] : {std::tuple{mteval_13a, 29.0910, 59.3122},
                                            {none, 26.5090, 61.6049},
                                            {zh, 42.6161, 66.5516},
                                            {characters, 60.1564, 84.1448}}) {
    EXPECT_NEAR(score_with_references(Bleu(tokenizer), 1), one, 1e-4);
    EXPECT_NEAR(score_with_references(Bleu(tokenizer), 2), two, 1e-4);
  }
  EXPECT_NEAR(score_with_references(ChrF(), 1), 60.6516, 1e-4);
  EXPECT_NEAR(score_with_references(ChrF(), 2), 67.0148, 1e-4);
}

}  // namespace
}  // namespace nmt

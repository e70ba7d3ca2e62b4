// The expected scores are sacreBLEU's.
#include "nmt/metrics/metrics.h"

#include <gtest/gtest.h>

#include "nmt/metrics/consensus.h"
#include "nmt/metrics/significance.h"
#include "nmt/metrics/word_errors.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

template <class Metric>
double score_of(const Pairs& pairs, auto... settings) {
  Metric sum;
  for (const auto& [hypothesis, reference] : pairs) sum += Metric::of(hypothesis, {&reference, 1}, settings...);
  return sum.score();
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
  EXPECT_NEAR(score_of<Bleu>(pairs, BleuTokenizer::mteval_13a), 27.3767, 1e-4);
  EXPECT_NEAR(score_of<Bleu>(pairs, BleuTokenizer::none), 18.1355, 1e-4);
  EXPECT_NEAR(score_of<ChrF>(pairs), 51.9675, 1e-4);
  EXPECT_EQ(score_of<Bleu>({{"a b", "a b"}}, BleuTokenizer::none), 0);
  EXPECT_EQ(score_of<ChrF>({}), 0);
}

// The first reference of the second sentence is not NFC, and so matches two words fewer than it seems to.
template <class Metric>
double score_with_references(std::size_t count, auto... settings) {
  const std::array<std::array<std::string, 3>, 3> sentences{
      {{"我们在2020年看到了 3.5 个“苹果”。", "我们在2020年看到3.5个苹果。", "2020年，我们看到了“苹果”"},
       {"Ein Caf\u00e9 für \u09b9\u09af\u09bc, bitte!", "Ein Cafe\u0301 für \u09b9\u09df, bitte!",
        "Bitte ein Café für dich!"},
       {"the cat sat on the mat today", "the cat sat on a mat", "a cat sat on the mat today too"}}};
  Metric sum;
  for (const auto& sentence : sentences)
    sum += Metric::of(sentence[0], References(sentence).subspan(1, count), settings...);
  return sum.score();
}

TEST(Metrics, EachTokeniserEqualsSacreBleusWithOneReferenceAndWithTwo) {
  using enum BleuTokenizer;
  for (const auto& [tokenizer, one, two] : {std::tuple{mteval_13a, 29.0910, 59.3122},
                                            {none, 26.5090, 61.6049},
                                            {zh, 42.6161, 66.5516},
                                            {characters, 60.1564, 84.1448}}) {
    EXPECT_NEAR(score_with_references<Bleu>(1, tokenizer), one, 1e-4);
    EXPECT_NEAR(score_with_references<Bleu>(2, tokenizer), two, 1e-4);
  }
  EXPECT_NEAR(score_with_references<ChrF>(1), 60.6516, 1e-4);
  EXPECT_NEAR(score_with_references<ChrF>(2), 67.0148, 1e-4);
}

TEST(Metrics, WordErrorsAreTheFewestEdits) {
  EXPECT_EQ(score_of<WordErrors>({{"a x c d e", "a b c e"}, {"", "f"}}, false), 60);
  EXPECT_EQ(score_of<WordErrors>({{"b c", "a b c"}, {"a b c", "b c"}}, false), 40);
  EXPECT_EQ(score_of<WordErrors>({{"k a t", "k a d"}, {"e\u0301  t", "\u00e9 t"}}, true), 50);
}

TEST(Metrics, ConsensusIsTheScoreAgainstTheMeanCounts) {
  const std::string common = "the cat sat on the the mat";
  EXPECT_NEAR(expected_scores(std::vector(3, common))[1], 200, 1e-9);

  const std::vector<std::string> samples{"a dog ran", "the cat sat on a mat", common, "the cat sat on the mat",
                                         "the the the"};
  const std::vector<double> scores = expected_scores(samples);
  EXPECT_LT(std::max(scores[0], scores[4]), std::min({scores[1], scores[2], scores[3]}));

  std::vector<std::string> lopsided(999, common);
  const std::string& other = lopsided.emplace_back("the the the cat sat on a mat");
  EXPECT_NEAR(expected_scores(lopsided).back(),
              score_of<ChrF>({{other, common}}) + score_of<Bleu>({{other, common}}, BleuTokenizer::mteval_13a), 0.3);
}

// A list of right and wrong entries is a binomial sample, for which both have a closed form.
TEST(Metrics, TheIntervalAndThePairedTestAreThoseOfTheBinomial) {
  std::vector<WordErrors> first(400, {0, 1});
  std::fill_n(first.begin(), 200, WordErrors{1, 1});
  const ScoreRange interval = bootstrap_interval(first);
  EXPECT_NEAR(interval.low, 50 - 1.96 * 2.5, 0.5);
  EXPECT_NEAR(interval.high, 50 + 1.96 * 2.5, 0.5);

  std::vector<WordErrors> second = first;
  EXPECT_EQ(paired_p_value(first, second), 1);
  std::fill_n(second.begin(), 8, WordErrors{0, 1});
  std::fill_n(second.rbegin(), 2, WordErrors{1, 1});
  EXPECT_NEAR(paired_p_value(first, second), 2.0 * (1 + 10 + 45) / 1024, 0.01);
}

}  // namespace
}  // namespace nmt

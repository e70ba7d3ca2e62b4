// The expected scores are sacreBLEU's.
#include "nmt/translate/metrics.h"

#include <gtest/gtest.h>

#include "nmt/text/segmenter.h"
#include "nmt/text/sentence_reader.h"

namespace nmt {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

template <class Metric>
double score_of(Metric metric, const Pairs& pairs) {
  for (const auto& [hypothesis, reference] : pairs) metric.add(hypothesis, reference);
  return metric.score();
}

TEST(Metrics, The13aRulesKeepNumbersWhole) {
  EXPECT_EQ(join_words(split_words(tokenize_13a("It's 3,5.-4 &amp;lt; a-b...(1-2), x.5"))),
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

}  // namespace
}  // namespace nmt

#include "nmt/data/corpus_mix.h"

#include <gmock/gmock.h>

namespace nmt::test {
namespace {

TEST(CorpusMix, TakesAllOfTheScarcestFileAndGoesOnThroughTheOthers) {
  const CorpusMix mix({{.pairs = 1200, .groups = 12, .weight = 1}, {.pairs = 800, .groups = 4, .weight = 2}}, 7);
  EXPECT_EQ(mix.updates(), 8);
  EXPECT_EQ(mix.epoch_pairs(0), 400);
  EXPECT_EQ(mix.epoch_pairs(1), 800);
  std::vector<int> uses(16);
  for (int epoch = 1; epoch <= 6; ++epoch) {
    for (const int group : mix.groups_of(epoch)) ++uses.at(group);
    if (epoch % 3 != 0) continue;
    for (int group = 0; group < 16; ++group) EXPECT_EQ(uses[group], group < 12 ? epoch / 3 : epoch);
  }
  EXPECT_NE(mix.groups_of(1), mix.groups_of(4));
}

TEST(CorpusMix, GivesEveryFileAnUpdate) {
  EXPECT_EQ(
      CorpusMix({{.pairs = 10, .groups = 5, .weight = 1e6}, {.pairs = 10, .groups = 5, .weight = 1e-6}}, 1).updates(),
      6);
}

}  // namespace
}  // namespace nmt::test

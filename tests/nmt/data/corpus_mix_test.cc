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

TEST(CorpusMix, APartitionStridesThroughAllGroupsAndAUniformSampleDrawsFreely) {
  const CorpusMix partition({{.pairs = 70, .groups = 7}}, 1, {30, SampleType::partition});
  EXPECT_EQ(partition.groups_of(1), (std::vector{0, 5, 3}));
  EXPECT_EQ(partition.groups_of(2), (std::vector{1, 6, 4}));
  EXPECT_EQ(partition.groups_of(3), (std::vector{2, 0, 5}));

  const CorpusMix uniform({{.pairs = 20, .groups = 2, .weight = 3}, {.pairs = 20, .groups = 2}}, 1, {40'000});
  std::vector<int> uses(4);
  for (const int group : uniform.groups_of(1)) ++uses.at(group);
  EXPECT_EQ(uses[0] + uses[1], 3000);
  EXPECT_EQ(uses[2] + uses[3], 1000);
  EXPECT_NE(uses[0], uses[1]);
  EXPECT_NEAR(uses[0], 1500, 100);
}

TEST(CorpusMix, GivesEveryFileAnUpdate) {
  EXPECT_EQ(
      CorpusMix({{.pairs = 10, .groups = 5, .weight = 1e6}, {.pairs = 10, .groups = 5, .weight = 1e-6}}, 1).updates(),
      6);
}

}  // namespace
}  // namespace nmt::test

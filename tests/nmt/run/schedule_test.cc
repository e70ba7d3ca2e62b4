#include "nmt/run/schedule.h"

#include <gmock/gmock.h>

namespace nmt {
namespace {

using testing::ElementsAre;

// The rate after each epoch of a run whose perplexity rises in the second.
std::vector<double> rates(DecayRule rule, double score_delta = 0) {
  Schedule schedule{16};
  std::vector<double> result;
  for (const double perplexity : {50, 60, 40, 39, 20}) {
    schedule.end_epoch({0.5, rule, 4, score_delta}, static_cast<int>(result.size()) + 1, perplexity);
    result.push_back(schedule.learning_rate);
  }
  return result;
}

TEST(Schedule, ByDefaultDecayNeverStopsOnceItHasBegun) {
  EXPECT_THAT(rates(DecayRule::either), ElementsAre(16, 8, 4, 2, 1));
}

TEST(Schedule, EpochOnlyIgnoresTheScore) { EXPECT_THAT(rates(DecayRule::epoch_only), ElementsAre(16, 16, 16, 8, 4)); }

TEST(Schedule, ScoreOnlyDecaysAfterEachSmallGain) {
  EXPECT_THAT(rates(DecayRule::score_only), ElementsAre(16, 8, 8, 8, 8));
  EXPECT_THAT(rates(DecayRule::score_only, 2), ElementsAre(16, 8, 8, 4, 4));
}

TEST(Schedule, ALinearDecayReachesZeroOneUpdateAfterTheLast) {
  const auto linear_rates = [](int warmup_steps, double share) {
    const ScheduleOptions options{.rule = DecayRule::linear, .warmup_steps = warmup_steps, .linear_share = share};
    std::vector<double> result(8);
    for (int done = 0; done < 8; ++done) result[done] = Schedule{8}.rate_after(options, done, 8);
    return result;
  };
  EXPECT_THAT(linear_rates(0, 1), ElementsAre(8, 7, 6, 5, 4, 3, 2, 1));
  EXPECT_THAT(linear_rates(2, 0.5), ElementsAre(4, 8, 8, 8, 8, 6, 4, 2));
  EXPECT_THAT(linear_rates(8, 1), ElementsAre(1, 2, 3, 4, 4, 3, 2, 1));
  EXPECT_THAT(rates(DecayRule::linear), ElementsAre(16, 16, 16, 16, 16));
}

}  // namespace
}  // namespace nmt

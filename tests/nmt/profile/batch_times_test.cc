#include "nmt/profile/batch_times.h"

#include <gtest/gtest.h>

#include <functional>

namespace nmt::test {
namespace {

// The batches differ tenfold in size, and take pace(batch) times what their sizes would need.
EpochProfile timed_at(int batches, const std::function<double(int)>& pace) {
  BatchTimes times;
  for (int i = 0; i < batches; ++i) {
    const int steps = 5 + i * 7 % 45;
    const int sentences = 20 + i * 13 % 44;
    const TokenCounts tokens{std::int64_t{steps} * sentences, std::int64_t{steps} * sentences};
    times.add({sentences, tokens, steps, steps}, pace(i) * (1e-4 * tokens.both() + 1e-3 * steps));
  }
  EpochProfile epoch;
  times.describe(epoch);
  return epoch;
}

TEST(BatchTimes, DifferentSizesAreNoNoise) {
  for (const int batches : {8, 200, 200'000})
    EXPECT_LT(timed_at(batches, [](int) { return 1; }).noise.value_or(1), 0.001);
  EXPECT_FALSE(timed_at(2, [](int) { return 1; }).noise);
}

TEST(BatchTimes, JitterAveragesOutButADriftDoesNot) {
  const EpochProfile jitter = timed_at(2000, [](int i) { return i % 2 == 0 ? 0.9 : 1.1; });
  const EpochProfile drift = timed_at(2000, [](int i) { return i < 1000 ? 0.9 : 1.1; });
  EXPECT_NEAR(jitter.batch_spread.value_or(0), 0.1, 0.01);
  EXPECT_NEAR(drift.batch_spread.value_or(0), 0.1, 0.01);
  EXPECT_LT(jitter.noise.value_or(1), 0.02);
  EXPECT_NEAR(drift.noise.value_or(0), 0.16, 0.01);
}

}  // namespace
}  // namespace nmt::test

#include <limits>

#include "support/backends.h"

namespace nmt::test {
namespace {

TEST(AllClose, NoticesSmallValuesThatAreAllLost) {
  std::vector<float> expected(1000, 0.01F);
  std::vector<float> actual(1000, 0);
  expected[0] = actual[0] = 1;
  EXPECT_FALSE(all_close(actual, expected, BackendCase::kBf16Tolerance));
  EXPECT_TRUE(all_close(expected, expected, 0));
}

TEST(AllClose, FailsANanOnEitherSide) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  EXPECT_FALSE(all_close({kNan, 1}, {1, 1}, 1));
  EXPECT_FALSE(all_close({1, 1}, {kNan, 1}, 1));
}

}  // namespace
}  // namespace nmt::test

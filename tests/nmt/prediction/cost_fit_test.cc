#include "nmt/prediction/cost_fit.h"

#include <gmock/gmock.h>

#include "nmt/base/statistics.h"
#include "nmt/prediction/prediction.h"

namespace nmt::test {
namespace {

using profiler::Node;

constexpr NodeCost kEncoderCost{2e-11, 1e-10, 4e-11, 3e-6};
constexpr NodeCost kOptimizerCost{0, 5e-11, 0, 1e-6};

// A tree whose nodes take what those costs say, with a tenth more of waiting and a second on the host.
Node tree_for(const profiler::Work& work) {
  const profiler::Work update{.bytes = work.weight_bytes / 3, .steps = 2};
  const double working = kEncoderCost.seconds(work) + kOptimizerCost.seconds(update);
  return {.name = "train",
          .seconds = 1.1 * working + 1,
          .children = {{.name = "batching", .seconds = 1},
                       {.name = "encoder", .seconds = kEncoderCost.seconds(work), .work = work},
                       {.name = "optimizer", .seconds = kOptimizerCost.seconds(update), .work = update},
                       {.name = "waiting", .seconds = 0.1 * working}},
          .work = work + update};
}

std::vector<Node> calibration_trees() {
  return {tree_for({1e6, 2e5, 500, 1e5}),  tree_for({1e9, 9e8, 900, 1e8}),  tree_for({5e10, 2e9, 300, 1e9}),
          tree_for({2e10, 9e9, 700, 8e9}), tree_for({3e8, 4e7, 9000, 1e7}), tree_for({9e11, 5e9, 100, 2e9})};
}

TEST(CostFit, PredictsATreeThatItWasNotFittedOn) {
  const Node unseen = tree_for({7e10, 6e9, 40'000, 1e9});
  const Node priced = price_tree(unseen, {.costs = fit_costs(calibration_trees())});
  for (const char* name : {"batching", "encoder", "optimizer"})
    EXPECT_NEAR(priced.find(name)->seconds / unseen.find(name)->seconds, 1, 1e-6) << name;
  EXPECT_NEAR(priced.seconds / unseen.seconds, 1, 1e-6);
  EXPECT_EQ(priced.find("waiting"), nullptr);
}

TEST(CostFit, CrossValidationSeesATreeThatDoesNotFit) {
  std::vector<Node> trees = calibration_trees();
  EXPECT_LT(cross_validate(trees, {}), 1e-3);
  trees.back().seconds += trees.back().children[1].seconds;
  trees.back().children[1].seconds *= 2;
  EXPECT_GT(cross_validate(trees, {}), 0.2);
}

TEST(CostFit, NoCostIsNegative) {
  // The unconstrained solution is (2, -1).
  EXPECT_THAT(fit_nonnegative({{1, 0}, {1, 1}}, {2, 1}), testing::ElementsAre(testing::DoubleNear(1.5, 1e-9), 0));
}

}  // namespace
}  // namespace nmt::test

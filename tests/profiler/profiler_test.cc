#include "profiler/profiler.h"

#include <gtest/gtest.h>

#include <thread>

namespace nmt::profiler {
namespace {

TEST(Profiler, MergesScopesByPath) {
  Profiler profiler;
  for (const char* outer : {"a", "b", "a"}) {
    const Scope scope(&profiler, outer);
    const Scope inner(&profiler, "x");
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  const Node tree = profiler.tree();
  EXPECT_EQ(tree.find("a.x")->calls, 2);
  EXPECT_EQ(tree.find("b.x")->calls, 1);
  EXPECT_EQ(tree.find("x"), nullptr);
  EXPECT_GE(tree.find("a.x")->seconds, 0.004);
  EXPECT_GE(tree.find("a")->seconds, tree.find("a.x")->seconds);
}

TEST(Profiler, SurvivesExceptionsAndRecursion) {
  Profiler profiler;
  const auto fail = [&] {
    const Scope outer(&profiler, "a");
    const Scope inner(&profiler, "a");
    throw std::runtime_error("leaves both scopes");
  };
  EXPECT_THROW(fail(), std::runtime_error);
  {
    const Scope after(&profiler, "b");
  }
  EXPECT_EQ(profiler.tree().find("a.a")->calls, 1);
  EXPECT_EQ(profiler.tree().find("b")->calls, 1);
}

TEST(Profiler, ChargesOutsideTimeBelowTheOpenScopeAndResets) {
  Profiler profiler;
  const Scope scope(&profiler, "a");
  profiler.add({"b", "fwd"}, 1);
  profiler.add({"b", "bwd"}, 2);
  EXPECT_EQ(profiler.tree().find("a.b")->seconds, 3);
  EXPECT_EQ(profiler.tree().find("a.b.bwd")->seconds, 2);
  profiler.reset();
  EXPECT_EQ(profiler.tree().find("a.b")->seconds, 0);
}

TEST(Profiler, RefusesMorePathsThanItsFixedMemoryHolds) {
  std::vector<std::string> names(Profiler::kMaxNodes);
  Profiler profiler;
  for (int i = 1; i < Profiler::kMaxNodes; ++i) profiler.add({names[i] = std::to_string(i)}, 1);
  EXPECT_THROW(profiler.add({"one more"}, 1), std::length_error);
}

TEST(ProfileLine, ProjectsOntoAnOutline) {
  const Node tree{"", 0, 0, {{"a", 1234567, 1, {{"fine", 1}, {"x", 0.00001}}}}};
  const Node outline{"", 0, 0, {{"a", 0, 0, {{"x"}, {"y"}}}, {"b"}}};
  EXPECT_EQ(format_line(project(tree, outline)), "a:{total:1.23457e+06,x:1e-05,y:0},b:0");
}

TEST(ProfileLine, RoundingNeverLiftsChildrenPastTheirParent) {
  const Node tight{"", 0, 0, {{"a", 2.000012, 1, {{"x", 1.000006}, {"y", 1.000006}}}}};
  EXPECT_EQ(format_line(tight), "a:{total:2.00002,x:1.00001,y:1.00001}");
  const Node wrong{"", 0, 0, {{"a", 1, 1, {{"x", 2}}}}};  // a real excess stays visible
  EXPECT_EQ(format_line(wrong), "a:{total:1,x:2}");
}

}  // namespace
}  // namespace nmt::profiler

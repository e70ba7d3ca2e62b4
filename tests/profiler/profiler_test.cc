#include "profiler/profiler.h"

#include <gtest/gtest.h>
#include <malloc.h>

#include <thread>

#include "profiler/thread_tree.h"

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

void sleep_ms(int milliseconds) { std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds)); }

template <class Body>
void on_threads(int count, const Body& body) {
  std::vector<std::jthread> others;
  for (int i = 1; i < count; ++i) others.emplace_back(body, i);
  body(0);
}

TEST(Profiler, KeepsCountersAndExtremesUntilItIsReset) {
  Profiler profiler;
  for (const int milliseconds : {0, 5}) {
    const Scope scope(&profiler, "a", {.operations = 1});
    profiler.count({10, 100}, {"b", "c"});
    sleep_ms(milliseconds);
  }
  const Node a = *profiler.tree().find("a");
  EXPECT_EQ(a.work.operations, 22);
  EXPECT_EQ(a.find("b")->work.bytes, 200);
  EXPECT_GE(a.max_seconds, 0.005);
  EXPECT_LT(a.min_seconds, a.max_seconds);
  EXPECT_NEAR(a.min_seconds + a.max_seconds, a.seconds, 1e-12);
  profiler.reset();
  EXPECT_TRUE(profiler.tree().children.empty());
}

TEST(Profiler, TotalIsSelfPlusChildrenAndThreadTimeIsApartFromWallTime) {
  for (const int threads : {1, 4}) {
    Profiler profiler;
    const Stopwatch outside;
    {
      const Scope parent(&profiler, "parent");
      Region region(&profiler, threads);
      on_threads(threads, [&](int /*thread*/) {
        const Region::Worker worker(region);
        for (const char* name : {"first", "second"}) {
          const Scope child(&profiler, name);
          sleep_ms(10);
        }
      });
    }
    const Node parent = *profiler.tree().find("parent");
    double children = 0;
    for (const Node& child : parent.children) children += child.seconds;
    EXPECT_LE(children, parent.seconds);
    EXPECT_NEAR(parent.self_seconds() + children, parent.seconds, 1e-12);
    EXPECT_LE(parent.seconds, outside.seconds());
    EXPECT_GE(parent.thread_seconds, threads * 0.02);
    for (const char* name : {"first", "second"}) {
      EXPECT_EQ(parent.find(name)->calls, threads);
      EXPECT_GE(parent.find(name)->seconds, 0.01);
      EXPECT_NEAR(parent.find(name)->thread_seconds, threads * parent.find(name)->seconds, 1e-9);
    }
  }
}

TEST(Profiler, ThreadsWithoutWorkAreWaiting) {
  Profiler profiler;
  {
    const Scope parent(&profiler, "parent");
    Region region(&profiler, 2);
    const Region::Worker only_one(region);
    sleep_ms(10);
  }
  EXPECT_GE(profiler.tree().find("parent.waiting")->seconds, 0.00499);
  EXPECT_LE(profiler.tree().find("parent.waiting")->seconds, profiler.tree().find("parent")->seconds);
}

TEST(Profiler, IndependentThreadsMergeByPathWhileAnotherReads) {
  Profiler profiler;
  profiler.trace().start(100);
  std::atomic<int> running = 4;
  on_threads(5, [&](int thread) {
    while (thread == 0 && running > 0) (void)profiler.tree();
    if (thread == 0) return;
    for (int i = 0; i < 1000; ++i) {
      const Scope outer(&profiler, "a");
      const Scope inner(&profiler, "b", {.bytes = 1});
    }
    --running;
  });
  const Node tree = profiler.tree();
  EXPECT_EQ(tree.find("a.b")->calls, 4000);
  EXPECT_EQ(tree.find("a")->work.bytes, 4000);
  EXPECT_NEAR(4 * tree.find("a")->seconds, tree.find("a")->thread_seconds, 1e-9);
  EXPECT_EQ(profiler.trace().kept(), 100);
  EXPECT_EQ(profiler.trace().dropped(), 7900);
}

#if !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__)  // they bring their own allocators
TEST(Profiler, AHundredMillionScopesTakeNoMemory) {
  constexpr int kScopes = 100'000'000;
  Profiler profiler;
  profiler.trace().start(1000);
  const auto enter = [&] { const Scope scope(&profiler, "hot"); };
  enter();
  const auto allocated = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const std::size_t before = allocated();
  for (int i = 1; i < kScopes; ++i) enter();
  EXPECT_EQ(allocated(), before);
  EXPECT_EQ(profiler.tree().find("hot")->calls, kScopes);
  EXPECT_EQ(profiler.trace().dropped(), kScopes - 1000);
}
#endif

TEST(Profiler, ATraceHoldsOnlyItsWindow) {
  Profiler profiler;
  const auto enter = [&](const char* name) { const Scope scope(&profiler, name); };
  enter("before");
  profiler.trace().start(10);
  enter("in \"quotes\"");
  profiler.trace().stop();
  enter("after");
  EXPECT_EQ(profiler.trace().kept(), 1);
  EXPECT_NE(profiler.trace().to_json().find(R"("ph":"X","name":"in \"quotes\"")"), std::string::npos);
}

// A queue of work that runs only when something waits for it.
class LateDevice : public DeviceClock {
 public:
  explicit LateDevice(Profiler& profiler) : profiler_(profiler) {}

  void launch(double seconds) { time_ += seconds; }
  void enter(const DeviceScope& scope, std::string_view /*name*/) noexcept override {
    open_.push_back({scope, {time_}});
  }
  void leave() noexcept override {
    closed_.push_back(open_.back());
    closed_.back().second.end = time_;
    open_.pop_back();
  }
  void finish() override {
    for (const auto& [scope, times] : std::exchange(closed_, {})) profiler_.report(scope, times);
  }

 private:
  Profiler& profiler_;
  double time_ = 0;
  std::vector<std::pair<DeviceScope, DeviceTimes>> open_;
  std::vector<std::pair<DeviceScope, DeviceTimes>> closed_;
};

TEST(Profiler, AKernelsTimeGoesToTheScopeThatLaunchedIt) {
  Profiler profiler;
  LateDevice device(profiler);
  profiler.set_clock(&device);
  {
    const Scope a(&profiler, "a");
    device.launch(0.05);
  }
  {
    const Scope b(&profiler, "b");
    sleep_ms(5);  // as a copy back to the host would
  }
  EXPECT_DOUBLE_EQ(profiler.tree().find("a")->seconds, 0.05);
  EXPECT_EQ(profiler.tree().find("b")->seconds, 0);
}

TEST(Profiler, ADevicesEventsCarryTheLabelsAndFlopsOfTheScopesThatQueuedThem) {
  Profiler profiler;
  LateDevice device(profiler);
  profiler.set_clock(&device);
  profiler.trace().start(100);
  for (const int step : {1, 2}) {
    profiler.trace().label({{"step", step}});
    const Scope outer(&profiler, "outer", {.operations = 100.0 * step});
    const Scope inner(&profiler, "inner", {.operations = 7});
    device.launch(1);
  }
  (void)profiler.tree();
  const std::string json = profiler.trace().to_json();
  for (const std::string arguments :
       {R"({"step":1,"flops":107})", R"({"step":2,"flops":207})", R"({"step":2,"flops":7})"}) {
    int lanes = 0;
    for (std::size_t at = 0; (at = json.find(arguments, at + 1)) != std::string::npos;) ++lanes;
    EXPECT_EQ(lanes, 2) << arguments;
  }
}

TEST(Profiler, RefusesMorePathsThanItsFixedMemoryHolds) {
  std::vector<std::string> names(ThreadTree::kMaxNodes);
  Profiler profiler;
  for (int i = 1; i < ThreadTree::kMaxNodes; ++i) profiler.count({}, {names[i] = std::to_string(i)});
  EXPECT_THROW(Scope(&profiler, "one more"), std::length_error);
}

}  // namespace
}  // namespace nmt::profiler

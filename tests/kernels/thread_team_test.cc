#include "kernels/cpu/thread_team.h"

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <optional>
#include <thread>

#include "kernels/matrix.h"

namespace nmt::kernels::cpu {
namespace {

TEST(ThreadTeam, GivesEachRowToOneThread) {
  for (const int rows : {0, 1, 2, 7, 100}) {
    std::vector<int> visits(rows);
    ThreadTeam(3).for_rows(rows, 100000, [&](Range mine) {
      for (int r = mine.first; r < mine.end(); ++r) ++visits[r];
    });
    EXPECT_THAT(visits, testing::Each(1));
  }
}

TEST(ThreadTeam, RunsEveryShareOnceWhetherItsThreadsSpinOrSleep) {
  const ThreadTeam team(7);
  std::vector<int> runs(team.size());
  for (int region = 0; region < 3000; ++region) {
    team.run([&](int thread) { ++runs[thread]; });
    if (region % 100 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  EXPECT_THAT(runs, testing::Each(3000));
}

TEST(ThreadTeam, KeepsWorkInsideARegionOnItsThreadAndItsRows) {
  ThreadTeam team(3);
  std::vector<int> owners(10, kNoIndex);
  team.run_on_rows([](int thread) { return Range{6 * thread, 6}; },
                   [&] {
                     team.for_rows(10, 100000, [&](Range rows) {
                       std::fill_n(&owners[rows.first], rows.count, team.available().first);
                     });
                   });
  EXPECT_THAT(owners, testing::ElementsAre(0, 0, 0, 0, 0, 0, 1, 1, 1, 1));
  const WorkBalance balance = team.take_balance();
  EXPECT_EQ(balance.regions, 1);
  EXPECT_EQ(balance.operations, 1'000'000);
  EXPECT_EQ(balance.busiest, 600'000);
}

TEST(ThreadTeam, CountsStolenWorkForItsOwner) {
  ThreadTeam team(2);
  team.for_each(4, [](int item, int /*thread*/) { ThreadTeam::count(item + 1); });
  EXPECT_EQ(team.take_balance().busiest, 3 + 4);
}

TEST(ThreadTeam, RethrowsWhatAWorkerThrows) {
  const auto fail = [](int thread) {
    if (thread == 1) throw std::range_error("from a worker");
  };
  EXPECT_THROW(ThreadTeam(2).run(fail), std::range_error);
}

TEST(ThreadTeam, FlushesDenormalsInsideOnly) {
  const auto has_denormals = [] {
    const volatile float small = 1e-30F;
    const volatile float product = small * 1e-10F;
    return product > 0;
  };
  ThreadTeam(2).run([&](int /*thread*/) { EXPECT_FALSE(has_denormals()); });
  EXPECT_TRUE(has_denormals());
}

// Returns once all of the team's threads have been in one region together, and so never if one is missing.
void gather(const ThreadTeam& team) {
  std::atomic<int> arrived = 0;
  team.run([&](int /*thread*/) {
    ++arrived;
    while (arrived < team.size()) std::this_thread::yield();
  });
}

// Returns whether the work ends in a forked child, which an alarm kills otherwise.
bool ends_in_a_child(const std::function<void()>& work) {
  std::this_thread::sleep_for(std::chrono::milliseconds(50));  // Idle threads stop spinning, and go to sleep.
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    work();
    _exit(0);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST(ForkedThreadTeam, HasAllItsThreadsInTheChildAndInTheParent) {
  const ThreadTeam team(3);
  gather(team);
  EXPECT_TRUE(ends_in_a_child([&] { gather(team); }));
  gather(team);
}

TEST(ForkedThreadTeam, CanBeDestroyedInTheChild) {
  std::optional<ThreadTeam> team(3);
  gather(*team);
  EXPECT_TRUE(ends_in_a_child([&] { team.reset(); }));
}

}  // namespace
}  // namespace nmt::kernels::cpu

#include "nmt/device/thread_count.h"

#include "support/files.h"

namespace nmt::test {
namespace {

// Four cores with two hardware threads each.
class Threads : public WithFiles {
 protected:
  Threads() {
    for (int cpu = 0; cpu < 8; ++cpu) {
      write(fmt::format("sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu),
            fmt::format("{},{}\n", cpu % 4, cpu % 4 + 4));
    }
  }

  [[nodiscard]] Machine machine() const { return {{}, {0, 1, 2, 3, 4, 5, 6, 7}, path("")}; }
};

TEST_F(Threads, CountsThePhysicalCoresThatAffinityAllows) {
  EXPECT_EQ(choose_thread_count(0, machine()).threads, 4);
  EXPECT_EQ(choose_thread_count(0, {{}, {0, 1, 4}, path("")}).threads, 2);
}

TEST_F(Threads, ProcessesDivideTheCoresThatTheyShare) {
  Machine shared = machine();
  shared.sharing = {.cores = 2, .host = 2};
  EXPECT_EQ(choose_thread_count(0, shared).threads, 2);
  shared.sharing = {.cores = 9, .host = 9};
  EXPECT_EQ(choose_thread_count(0, shared).threads, 1);
}

TEST_F(Threads, TheTightestQuotaAboveTheProcessDecides) {
  write("proc/self/mountinfo",
        "30 23 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n"
        "31 23 0:27 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpuacct,cpu\n");
  write("proc/self/cgroup", "0::/jobs/mine\n");
  write("sys/fs/cgroup/jobs/mine/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
  EXPECT_EQ(choose_thread_count(0, machine()).threads, 2);
  EXPECT_THAT(choose_thread_count(0, machine()).reason, testing::HasSubstr("quota"));

  write("proc/self/cgroup", "4:cpuacct,cpu:/docker/1\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(choose_thread_count(0, machine()).threads, 1);
}

TEST_F(Threads, TheFlagBeatsTheVariableWhichBeatsTheMachine) {
  Machine with_variable = machine();
  with_variable.omp_num_threads = " 7 ,2";
  EXPECT_EQ(choose_thread_count(0, with_variable).threads, 7);
  EXPECT_EQ(choose_thread_count(3, with_variable).threads, 3);
  with_variable.omp_num_threads = "many";
  EXPECT_THAT([&] { (void)choose_thread_count(0, with_variable); }, fails_with<UsageError>("OMP_NUM_THREADS"));
}

}  // namespace
}  // namespace nmt::test

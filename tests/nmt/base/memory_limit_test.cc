#include "nmt/base/memory_limit.h"

#include "support/files.h"

namespace nmt::test {
namespace {

class MemoryLimit : public WithFiles {
 protected:
  MemoryLimit() {
    write("proc/self/mountinfo", "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw\n");
    write("proc/self/cgroup", "0::/job/step\n");
    write("sys/fs/cgroup/job/step/memory.max", "max\n");
  }

  [[nodiscard]] FreeMemory room(const Neighbours& neighbours = {}) const { return free_memory(neighbours, path("")); }
};

TEST_F(MemoryLimit, TheTightestControlGroupDecides) {
  EXPECT_GT(room().bytes, 0);
  write("sys/fs/cgroup/job/memory.max", "1000000\n");
  EXPECT_EQ(room().limit, "the container's memory limit");
  EXPECT_EQ(room().bytes, 0);
}

TEST_F(MemoryLimit, OnlyTheProcessesOfAGroupShareItsLimit) {
  const std::string here = own_control_groups(path(""));
  write("sys/fs/cgroup/job/memory.max", "1000000\n");
  EXPECT_EQ(room({here, here, "/elsewhere\n"}).limit, "the container's memory limit, which 3 processes share,");
}

TEST_F(MemoryLimit, MemoryHighSlowsAndDoesNotRefuse) {
  write("sys/fs/cgroup/job/memory.high", "1000000\n");
  EXPECT_EQ(room().unthrottled_bytes, 0);
  EXPECT_GT(room().bytes, 0);
}

TEST_F(MemoryLimit, AContainerSeesItsOwnGroupAsTheRoot) {
  write("proc/self/mountinfo", "30 23 0:26 /docker/1 /sys/fs/cgroup/mem ro - cgroup cgroup rw,memory\n");
  write("proc/self/cgroup", "5:memory:/docker/1\n");
  write("sys/fs/cgroup/mem/memory.limit_in_bytes", "1000000\n");
  EXPECT_EQ(room().bytes, 0);
}

}  // namespace
}  // namespace nmt::test

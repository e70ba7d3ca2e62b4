#include "nmt/base/memory_limit.h"

#include "support/files.h"

namespace nmt::test {
namespace {

using MemoryLimit = WithFiles;

TEST_F(MemoryLimit, TheTightestControlGroupDecides) {
  for (const char* folder : {"proc/self", "sys/fs/cgroup/job/step"}) std::filesystem::create_directories(path(folder));
  write("proc/self/cgroup", "0::/job/step\n");
  write("sys/fs/cgroup/job/step/memory.max", "max\n");
  EXPECT_GT(free_memory(path("")).bytes, 0);
  write("sys/fs/cgroup/job/memory.max", "1000000\n");
  EXPECT_EQ(free_memory(path("")).limit, "the container's memory limit");
  EXPECT_EQ(free_memory(path("")).bytes, 0);
}

}  // namespace
}  // namespace nmt::test

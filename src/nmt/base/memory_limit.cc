#include "nmt/base/memory_limit.h"

#include <sys/resource.h>

#include <fstream>

#include "kernels/host_memory.h"
#include "nmt/base/numbers.h"
#include "nmt/base/system.h"

namespace nmt {

FreeMemory free_memory(const std::filesystem::path& root) {
  const auto resident = static_cast<double>(resident_bytes());
  FreeMemory room{static_cast<double>(installed_memory_bytes()) - resident, "the machine's memory"};
  const auto limit = [&](double bytes, const char* name) {
    if (bytes < room.bytes) room = {std::max(bytes, 0.0), name};
  };
  for (const std::filesystem::path& group : control_groups(root)) {
    // The first is cgroup v2's, where no limit reads "max", and the second v1's.
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (double bytes = 0; std::ifstream(group / file) >> bytes)
        limit(bytes - resident, "the container's memory limit");
    }
  }
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY) {
    limit(static_cast<double>(space.rlim_cur) - static_cast<double>(mapped_bytes()), "ulimit -v");
  }
  return room;
}

void require_memory(double bytes) {
  constexpr double kUnplanned = 30e6;  // It allows for generated code, threads' stacks and the like.
  const FreeMemory room = free_memory();
  if (bytes + kUnplanned <= room.bytes) return;
  throw kernels::OutOfMemory(fmt::format("out of memory: another {} are needed, but {} leaves {}",
                                         with_prefix(bytes + kUnplanned, "B"), room.limit,
                                         with_prefix(room.bytes, "B")));
}

}  // namespace nmt

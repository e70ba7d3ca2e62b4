#include "nmt/base/memory_limit.h"

#include <sys/resource.h>

#include <algorithm>
#include <fstream>

#include "kernels/host_memory.h"
#include "nmt/base/numbers.h"
#include "nmt/base/system.h"

namespace nmt {

std::string own_control_groups(const std::filesystem::path& root) {
  std::string lines;
  for (const std::filesystem::path& group : control_groups(root)) lines += group.string() + '\n';
  return lines;
}

FreeMemory free_memory(const Neighbours& neighbours, const std::filesystem::path& root) {
  const auto resident = static_cast<double>(resident_bytes());
  FreeMemory room{std::numeric_limits<double>::infinity()};
  const auto limit = [&](double bytes, std::string_view name, std::int64_t processes) {
    if (bytes >= room.bytes) return;
    room.bytes = std::max(bytes, 0.0);
    room.limit = processes > 1 ? fmt::format("{}, which {} processes share,", name, processes) : name;
  };
  const auto share = [&](double bytes, std::int64_t processes) {
    return bytes / static_cast<double>(processes) - resident;
  };

  const std::int64_t on_host = std::ssize(neighbours) + 1;
  limit(share(static_cast<double>(installed_memory_bytes()), on_host), "the machine's memory", on_host);
  for (const std::filesystem::path& group : control_groups(root)) {
    const std::int64_t members = 1 + std::ranges::count_if(neighbours, [&](const std::string& groups) {
                                   return groups.find(group.string() + '\n') != std::string::npos;
                                 });
    // The first is cgroup v2's, where no limit reads "max", and the second v1's.
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      if (double bytes = 0; std::ifstream(group / file) >> bytes)
        limit(share(bytes, members), "the container's memory limit", members);
    }
    if (double bytes = 0; std::ifstream(group / "memory.high") >> bytes)
      room.unthrottled_bytes = std::clamp(share(bytes, members), 0.0, room.unthrottled_bytes);
  }
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY) {
    limit(static_cast<double>(space.rlim_cur) - static_cast<double>(mapped_bytes()), "ulimit -v", 1);
  }
  return room;
}

void require_memory(double bytes, const Neighbours& neighbours, Log* log) {
  constexpr double kUnplanned = 30e6;  // Generated code, threads' stacks and the like take about this much.
  const FreeMemory room = free_memory(neighbours);
  if (bytes + kUnplanned > room.bytes) {
    throw kernels::OutOfMemory(fmt::format("out of memory: another {} are needed, but {} leaves {}",
                                           with_prefix(bytes + kUnplanned, "B"), room.limit,
                                           with_prefix(room.bytes, "B")));
  }
  if (log == nullptr || bytes <= room.unthrottled_bytes) return;
  log->warning(
      "Another {} are needed, but the container's memory.high leaves {}. Past that the kernel slows the run down",
      with_prefix(bytes, "B"), with_prefix(room.unthrottled_bytes, "B"));
}

double peak_after_taking(double bytes) {
  return std::max(static_cast<double>(peak_resident_bytes()), static_cast<double>(resident_bytes()) + bytes);
}

}  // namespace nmt

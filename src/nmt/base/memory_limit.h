#pragma once

#include <filesystem>
#include <limits>
#include <string>
#include <vector>

#include "nmt/base/log.h"

namespace nmt {

// Each of the job's other processes on this host is known by what `own_control_groups` gives there. They are taken to
// need as much memory as this one.
using Neighbours = std::vector<std::string>;

// Lists the folders of this process's control groups, each on a line. `root` holds sys/ and proc/.
[[nodiscard]] std::string own_control_groups(const std::filesystem::path& root = "/");

struct FreeMemory {
  double bytes = 0;
  std::string limit;  // Messages name what sets the limit in these words.
  double unthrottled_bytes = std::numeric_limits<double>::infinity();
};

// Says how much more memory this process can take.
[[nodiscard]] FreeMemory free_memory(const Neighbours& neighbours = {}, const std::filesystem::path& root = "/");

// Throws kernels::OutOfMemory unless that many more bytes fit. A log gets a warning if the kernel would slow them down.
void require_memory(double bytes, const Neighbours& neighbours = {}, Log* log = nullptr);

// Returns the most that this process will have held, once it has taken that many more bytes.
[[nodiscard]] double peak_after_taking(double bytes);

}  // namespace nmt

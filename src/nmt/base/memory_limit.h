#pragma once

#include <filesystem>
#include <string>

namespace nmt {

struct FreeMemory {
  double bytes = 0;
  std::string limit;  // It names what sets the limit, for a message.
};

// Says how much more memory this process can take. `root` holds sys/ and proc/.
[[nodiscard]] FreeMemory free_memory(const std::filesystem::path& root = "/");

// Throws kernels::OutOfMemory unless that many more bytes fit.
void require_memory(double bytes);

}  // namespace nmt

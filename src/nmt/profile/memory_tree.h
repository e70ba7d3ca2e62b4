#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace nmt {

// A kind of memory, such as the gradients, with its parts by module. The bytes include the parts'.
struct MemoryNode {
  std::string name;
  double bytes = 0;
  std::vector<MemoryNode> children;
};

using MemoryTree = std::vector<MemoryNode>;

// Adds to a kind, and to its part in the module unless that is empty. Nothing is added for 0 bytes.
void add_memory(MemoryTree& tree, std::string_view kind, std::string_view module, double bytes);
[[nodiscard]] double total_bytes(const MemoryTree& tree);

// Formats it in megabytes, with a row for each kind and a column for each module. An empty tree has no lines.
[[nodiscard]] std::vector<std::string> memory_table(const MemoryTree& tree);
[[nodiscard]] std::string format_megabytes(double bytes);

}  // namespace nmt

#include "nmt/profile/memory_tree.h"

#include <fmt/format.h>

#include <algorithm>

#include "profiler/table.h"

namespace nmt {
namespace {

MemoryNode& node_named(MemoryTree& nodes, std::string_view name) {
  const auto found = std::ranges::find(nodes, name, &MemoryNode::name);
  return found != nodes.end() ? *found : nodes.emplace_back(MemoryNode{std::string(name)});
}

}  // namespace

void add_memory(MemoryTree& tree, std::string_view kind, std::string_view module, double bytes) {
  if (bytes <= 0) return;
  MemoryNode& node = node_named(tree, kind);
  node.bytes += bytes;
  if (!module.empty()) node_named(node.children, module).bytes += bytes;
}

double total_bytes(const MemoryTree& tree) {
  double bytes = 0;
  for (const MemoryNode& node : tree) bytes += node.bytes;
  return bytes;
}

std::string format_megabytes(double bytes) { return fmt::format("{:.1f}", bytes / 1e6); }

std::vector<std::string> memory_table(const MemoryTree& tree) {
  if (tree.empty()) return {};
  MemoryNode total{"total", total_bytes(tree)};
  for (const MemoryNode& kind : tree) {
    for (const MemoryNode& module : kind.children) add_memory(total.children, module.name, "", module.bytes);
  }
  std::vector<std::vector<std::string>> rows{{"memory in MB", "all"}};
  for (const MemoryNode& module : total.children) rows[0].push_back(module.name);
  const auto add_row = [&](const MemoryNode& kind) {
    std::vector<std::string> cells{kind.name, format_megabytes(kind.bytes)};
    for (const MemoryNode& module : total.children) {
      const auto part = std::ranges::find(kind.children, module.name, &MemoryNode::name);
      cells.push_back(part != kind.children.end() ? format_megabytes(part->bytes) : "");
    }
    rows.push_back(std::move(cells));
  };
  std::ranges::for_each(tree, add_row);
  add_row(total);
  return profiler::align_columns(rows);
}

}  // namespace nmt

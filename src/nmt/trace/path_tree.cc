#include "nmt/trace/path_tree.h"

#include <algorithm>

#include "profiler/line_format.h"

namespace nmt::trace {

int PathTree::child(int parent, int name) {
  constexpr std::size_t kMaxEntries = 500'000;
  if (entries_[parent].depth == profiler::kMaxReadDepth) parent = entries_[parent].parent;
  const std::uint64_t key = (static_cast<std::uint64_t>(parent) << 32U) | static_cast<std::uint32_t>(name);
  if (const auto found = children_.find(key); found != children_.end()) return found->second;
  if (entries_.size() >= kMaxEntries && parent != kRoot) return parent;
  entries_.push_back({parent, name, entries_[parent].depth + 1});
  return children_[key] = static_cast<int>(entries_.size()) - 1;
}

// A child always comes after its parent, so going backwards finishes each node before it is moved.
profiler::Node PathTree::totals(const Names& names) const {
  std::vector<profiler::Node> nodes(entries_.size());
  for (auto index = std::ssize(entries_) - 1; index >= 0; --index) {
    const Entry& entry = entries_[index];
    profiler::Node& node = nodes[index];
    node.seconds += entry.self_seconds;
    std::ranges::reverse(node.children);
    if (index == kRoot || node.seconds <= 0) continue;
    node.name = names[entry.name];
    node.calls = entry.calls;
    nodes[entry.parent].seconds += node.seconds;
    nodes[entry.parent].children.push_back(std::move(node));
  }
  return std::move(nodes[kRoot]);
}

}  // namespace nmt::trace

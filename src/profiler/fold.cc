#include "profiler/fold.h"

#include <algorithm>
#include <functional>

namespace nmt::profiler {
namespace {

void make_readable(Node& parent, int depth, std::vector<double>& sizes) {
  if (depth == kMaxReadDepth) parent.children.clear();
  for (Node& node : parent.children) {
    node.name = readable_name(node.name);
    sizes.push_back(node.seconds);
    make_readable(node, depth + 1, sizes);
  }
}

// A node that keeps no child becomes a leaf, but the root keeps its time in one.
void fold_up_to(double seconds, Node& parent, bool is_root) {
  Node rest{std::string(kFolded)};
  const auto goes = [&](const Node& node) { return node.seconds <= seconds || node.name == kFolded; };
  for (const Node& node : parent.children) {
    if (!goes(node)) continue;
    rest.seconds += node.seconds;
    rest.work += node.work;
  }
  const bool has_rest = std::erase_if(parent.children, goes) > 0;
  for (Node& node : parent.children) fold_up_to(seconds, node, false);
  if (has_rest && (is_root || !parent.children.empty())) parent.children.push_back(std::move(rest));
}

}  // namespace

std::string readable_name(std::string_view name) {
  if (name.size() <= kMaxNameBytes) return std::string(name.empty() ? "(no name)" : name);
  std::size_t end = kMaxNameBytes - 3;
  while (end > 0 && (static_cast<unsigned char>(name[end]) & 0xC0U) == 0x80U) --end;  // UTF-8 stays whole.
  return std::string(name.substr(0, end)) + "...";
}

Node folded(Node root, int max_nodes) {
  std::vector<double> sizes;
  make_readable(root, 0, sizes);
  if (std::ssize(sizes) <= max_nodes) return root;
  // The root and each node that is kept may gain a child for the rest, so under half of the room is filled.
  const auto first_to_go = sizes.begin() + (max_nodes - 1) / 2;
  std::ranges::nth_element(sizes, first_to_go, std::greater{});
  fold_up_to(*first_to_go, root, true);
  return root;
}

}  // namespace nmt::profiler

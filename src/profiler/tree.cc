#include "profiler/tree.h"

#include <algorithm>
#include <cmath>

namespace nmt::profiler {
namespace {

// Each line makes up for the rounding of those before it, so that the lines add up to the tree.
class StackLines {
 public:
  void add(const Node& node, const std::string& stack) {
    std::string frame = node.name;
    std::ranges::replace(frame, ';', ':');
    owed_ += node.self_seconds() * 1e6;
    const auto microseconds = std::max(std::llround(owed_), 0LL);
    owed_ -= static_cast<double>(microseconds);
    if (microseconds > 0 || (node.children.empty() && node.seconds > 0))
      text += stack + frame + ' ' + std::to_string(microseconds) + '\n';
    for (const Node& child : node.children) add(child, stack + frame + ';');
  }

  std::string text;

 private:
  double owed_ = 0;
};

}  // namespace

double Node::self_seconds() const {
  double self = seconds;
  for (const Node& node : children) self -= node.seconds;
  return std::max(self, 0.0);
}

const Node* Node::find(std::string_view path) const {
  for (const Node& node : children) {
    if (path == node.name) return &node;
    if (!path.starts_with(node.name) || path[node.name.size()] != '.') continue;
    if (const Node* found = node.find(path.substr(node.name.size() + 1))) return found;
  }
  return nullptr;
}

Node& Node::child(std::string_view child_name) {
  const auto found = std::ranges::find(children, child_name, &Node::name);
  return found != children.end() ? *found : children.emplace_back(Node{std::string(child_name)});
}

void add_scaled(const Node& sample, double scale, double call_scale, Node& total) {
  total.seconds += scale * sample.seconds;
  total.thread_seconds += scale * sample.thread_seconds;
  total.work += scale * sample.work;
  total.min_seconds = total.calls == 0 ? sample.min_seconds : std::min(total.min_seconds, sample.min_seconds);
  total.max_seconds = std::max(total.max_seconds, sample.max_seconds);
  total.calls += std::llround(call_scale * static_cast<double>(sample.calls));
  for (const Node& child : sample.children) add_scaled(child, scale, call_scale, total.child(child.name));
}

double unexplained_seconds(const Node& node) {
  if (std::ranges::all_of(node.children, [](const Node& child) { return child.name == kWaiting; })) return 0;
  double seconds = node.self_seconds();
  for (const Node& child : node.children) seconds += unexplained_seconds(child);
  return seconds;
}

Node project(const Node& tree, const Node& outline) {
  Node result = tree;
  result.name = outline.name;
  result.children.clear();
  const Node never_ran;
  for (const Node& wanted : outline.children) {
    const Node* measured = tree.find(wanted.name);
    result.children.push_back(project(measured != nullptr ? *measured : never_ran, wanted));
  }
  return result;
}

std::string format_folded(const Node& root) {
  StackLines lines;
  for (const Node& node : root.children) lines.add(node, "");
  return lines.text;
}

}  // namespace nmt::profiler

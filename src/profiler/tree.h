#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace nmt::profiler {

// The profiler adds these nodes by itself, for threads at the end of a region and for a device with an empty queue.
constexpr std::string_view kWaiting = "waiting";
constexpr std::string_view kIdle = "idle";

struct Work {
  double operations = 0;  // A multiply-add counts as two FLOPs.
  double bytes = 0;
  double steps = 0;         // This counts the kernels that must run one after another.
  double weight_bytes = 0;  // This part of the bytes is weights, whose size goes with the precision.

  constexpr Work& operator+=(const Work& other) {
    operations += other.operations;
    bytes += other.bytes;
    steps += other.steps;
    weight_bytes += other.weight_bytes;
    return *this;
  }
  [[nodiscard]] constexpr bool any() const { return operations > 0 || bytes > 0 || steps > 0; }
};

constexpr Work operator+(Work first, const Work& second) { return first += second; }
constexpr Work operator*(double times, const Work& work) {
  return {times * work.operations, times * work.bytes, times * work.steps, times * work.weight_bytes};
}

// A snapshot of one scope and of the scopes that were opened inside it. Totals include the children's.
struct Node {
  std::string name;
  double seconds = 0;  // The seconds are wall time.
  std::int64_t calls = 0;
  std::vector<Node> children;
  double thread_seconds = 0;  // These seconds are summed over the threads.
  double min_seconds = 0;     // The minimum and the maximum are of one call.
  double max_seconds = 0;
  Work work;

  [[nodiscard]] double self_seconds() const;
  // Returns the descendant at a dotted path such as "decoder.bwd", or null.
  [[nodiscard]] const Node* find(std::string_view path) const;
  // Returns the child of that name, which is added if there is none.
  Node& child(std::string_view child_name);
};

// Calls visit(node, dotted path, depth from 0) for each descendant, parents first.
template <class Visit>
void for_each_node(const Node& parent, const Visit& visit, const std::string& prefix = "", int depth = 0) {
  for (const Node& node : parent.children) {
    visit(node, prefix + node.name, depth);
    for_each_node(node, visit, prefix + node.name + '.', depth + 1);
  }
}

// Adds one tree to another by path, with its totals times `scale` and its calls times `call_scale`.
void add_scaled(const Node& sample, double scale, double call_scale, Node& total);

// Returns the time that is in no leaf, which is the self time of nodes that have scopes inside them.
[[nodiscard]] double unexplained_seconds(const Node& node);

// Returns the measurements of `tree` in the shape of `outline`. Scopes that the outline leaves out count towards their
// parent, and scopes that never ran read zero.
[[nodiscard]] Node project(const Node& tree, const Node& outline);

// Writes a line `a;b;c MICROSECONDS` for each node's self time, as flame-graph tools read.
[[nodiscard]] std::string format_folded(const Node& root);

}  // namespace nmt::profiler

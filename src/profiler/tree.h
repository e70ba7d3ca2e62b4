#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace nmt::profiler {

// A snapshot of one scope and of the scopes that were opened inside it.
struct Node {
  std::string name;
  double seconds = 0;
  std::int64_t calls = 0;
  std::vector<Node> children;

  // The descendant at a dotted path such as "decoder.bwd", or null.
  [[nodiscard]] const Node* find(std::string_view path) const;
};

// The measurements of `tree` in the shape of `outline`. Scopes that the outline leaves out count towards their
// parent, and scopes that never ran read zero.
[[nodiscard]] Node project(const Node& tree, const Node& outline);

// The root's children on one line, as `a:{total:3,b:1,c:2},d:4`.
[[nodiscard]] std::string format_line(const Node& root);

}  // namespace nmt::profiler

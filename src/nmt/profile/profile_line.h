#pragma once

#include <string>

#include "profiler/line_format.h"

namespace nmt {

// Returns the nodes of OpenNMT's profile line, with no times.
[[nodiscard]] inline profiler::Node profile_outline() {
  using profiler::Node;
  const auto node = [](const char* name, std::vector<Node> children = {}) {
    return Node{.name = name, .children = std::move(children)};
  };
  const auto passes = [&](const char* name) { return node(name, {node("fwd"), node("bwd")}); };
  const Node decoder = node("decoder", {node("fwd"), node("bwd", {passes("generator"), passes("criterion")})});
  return node("", {node("train", {passes("encoder"), decoder}), node("valid")});
}

// Formats that line, without its label. It always holds the same nodes, and finer scopes count towards their parents.
[[nodiscard]] inline std::string profile_line(const profiler::Node& epoch) {
  return format_line(project(epoch, profile_outline()));
}

}  // namespace nmt

#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

#include "profiler/tree.h"

// These functions write and read OpenNMT's notation for a tree of seconds: `a:{total:3,b:1,c:2},d:4`.
namespace nmt::profiler {

// Every reader of trees accepts this depth.
constexpr int kMaxReadDepth = 32;
constexpr int kMaxReadNodes = 4096;
constexpr std::size_t kMaxNameBytes = 200;
constexpr double kMaxReadSeconds = 1e12;

class SyntaxError : public std::runtime_error {
 public:
  SyntaxError(std::size_t at, const std::string& what) : std::runtime_error(what), offset(at) {}

  std::size_t offset;  // The offset is a position in the text.
};

// Formats the root's children on one line.
[[nodiscard]] std::string format_line(const Node& root);

// Reads the tree that starts at `offset`, and moves that to its end. The tree may span lines, have its siblings in any
// order, angle brackets for braces, and a footnote mark `(*)` after a name.
[[nodiscard]] Node parse_line(std::string_view text, std::size_t& offset);

}  // namespace nmt::profiler

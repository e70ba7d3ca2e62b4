#pragma once

#include <string>
#include <string_view>

#include "profiler/line_format.h"

namespace nmt::profiler {

// This child holds the time of the siblings that were folded away.
constexpr std::string_view kFolded = "(smaller nodes)";

// Returns a name that every reader accepts: it is not empty, and a long one ends in "...".
[[nodiscard]] std::string readable_name(std::string_view name);

// Returns a tree of at most `max_nodes` nodes, with readable names and a readable depth. The largest nodes are kept,
// and no node's total changes.
[[nodiscard]] Node folded(Node root, int max_nodes = kMaxReadNodes);

}  // namespace nmt::profiler

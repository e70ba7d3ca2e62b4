#include "nmt/analysis/parts.h"

#include <algorithm>

namespace nmt {

std::vector<Part> parts_of(const profiler::Node& main) {
  Part output{kOutputLayer};
  for (const char* path : {"decoder.bwd.generator", "decoder.bwd.criterion"}) {
    if (const profiler::Node* node = main.find(path)) output.seconds += output.nodes.emplace_back(node)->seconds;
  }
  std::vector<Part> parts;
  for (const profiler::Node& node : main.children) {
    parts.push_back({node.name, node.seconds, {&node}});
    if (node.name != "decoder" || output.seconds == 0) continue;
    parts.back() = {node.name, std::max(0.0, node.seconds - output.seconds), {&node}, output.nodes};
    parts.push_back(output);
  }
  parts.push_back({main.children.empty() ? main.name : "the rest", main.self_seconds()});
  return parts;
}

}  // namespace nmt

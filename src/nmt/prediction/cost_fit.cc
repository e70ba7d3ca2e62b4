#include "nmt/prediction/cost_fit.h"

#include <algorithm>
#include <cmath>

#include "nmt/base/statistics.h"
#include "nmt/prediction/prediction.h"

namespace nmt {
namespace {

using profiler::Node;

bool is_leaf(const Node* node) {
  return std::ranges::none_of(node->children, [](const Node& child) { return child.work.any(); });
}

// A node may be a leaf in some trees only, as generator.bwd is without the sparse gradient. Its rates then come from
// those trees, and its overhead from the others.
NodeCost fit_node(const std::vector<const Node*>& samples) {
  const bool has_leaves = std::ranges::any_of(samples, is_leaf);
  std::vector<std::vector<double>> rates;
  double overhead = 0;
  double working = 0;
  for (const Node* node : samples) {
    double seconds = node->seconds;
    double inside = 0;
    for (const Node& child : node->children) {
      if (child.work.any()) inside += child.seconds;
      if (runs_on_host(child)) seconds -= child.seconds;
    }
    if (seconds <= 0) continue;
    const profiler::Work rate = (1 / seconds) * node->work;
    if (is_leaf(node) == has_leaves)
      rates.push_back({rate.operations, rate.bytes - rate.weight_bytes, rate.weight_bytes, rate.steps});
    if (is_leaf(node)) continue;
    overhead += seconds - inside;
    working += inside;
  }
  if (rates.empty()) return {};
  const std::vector<double> costs = fit_nonnegative(rates, std::vector<double>(rates.size(), 1));
  return {costs[0], costs[1], costs[2], costs[3], working > 0 ? std::max(overhead / working, 0.0) : 0};
}

}  // namespace

std::map<std::string, NodeCost> fit_costs(const std::vector<Node>& trees) {
  std::map<std::string, std::vector<const Node*>> by_path;
  for (const Node& tree : trees) {
    by_path[tree.name].push_back(&tree);
    const auto collect = [&](const Node& node, const std::string& path, int /*depth*/) {
      if (node.work.any()) by_path[path].push_back(&node);
    };
    for_each_node(tree, collect, tree.name + '.');
  }
  std::map<std::string, NodeCost> costs;
  for (const auto& [path, samples] : by_path) costs[path] = fit_node(samples);
  return costs;
}

double cross_validate(const std::vector<Node>& trees, const Hardware& hardware) {
  double squares = 0;
  for (std::size_t i = 1; i < trees.size(); ++i) {
    std::vector<Node> others = trees;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(i));
    const double seconds = price_tree(trees[i], {.hardware = hardware, .costs = fit_costs(others)}).seconds;
    squares += std::pow(std::log(seconds / trees[i].seconds), 2);
  }
  return std::sqrt(squares / static_cast<double>(trees.size() - 1));
}

}  // namespace nmt

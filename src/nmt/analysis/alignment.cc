#include "nmt/analysis/alignment.h"

#include <algorithm>
#include <array>
#include <map>

#include "nmt/analysis/parts.h"

namespace nmt {
namespace {

using profiler::Node;

constexpr const char* kBareDecoder = "decoder without generator";

// Removes the generator and the criterion from a node's children, and returns them under their sum.
Node take_output_layer(Node& parent) {
  Node sum{kOutputLayer};
  for (const char* name : {"generator", "criterion"}) {
    const auto found = std::ranges::find(parent.children, name, &Node::name);
    if (found == parent.children.end()) continue;
    sum.seconds += found->seconds;
    sum.work += found->work;
    sum.children.push_back(std::move(*found));
    parent.children.erase(found);
  }
  return sum;
}

void add_to_decoder(Node& train, const Node& output, double sign) {
  for (Node* node : {&train.child("decoder"), &train.child("decoder").child("bwd")}) {
    node->seconds = std::max(0.0, node->seconds + sign * output.seconds);
    node->work += sign * output.work;
  }
}

Node outline_of(const std::vector<const Node*>& nodes, std::size_t needed) {
  Node outline{nodes[0]->name};
  std::map<std::string, std::vector<const Node*>> by_name;
  std::vector<std::string> order;
  for (const Node* node : nodes) {
    for (const Node& child : node->children) {
      if (by_name[child.name].empty()) order.push_back(child.name);
      by_name[child.name].push_back(&child);
    }
  }
  // OpenNMT's siblings come in any order.
  const auto rank = [](const std::string& name) {
    constexpr std::array kOrder{"train", "encoder",    "decoder",   kBareDecoder, "fwd",
                                "bwd",   kOutputLayer, "generator", "criterion"};
    return std::ranges::find(kOrder, name) - kOrder.begin();
  };
  std::ranges::stable_sort(order, {}, rank);
  for (const std::string& name : order) {
    if (by_name[name].size() >= needed) outline.children.push_back(outline_of(by_name[name], needed));
  }
  return outline;
}

}  // namespace

bool nests_output_layer(const Node& tree) { return tree.find("train.decoder.bwd.generator") != nullptr; }

std::vector<Node> aligned_trees(const std::vector<const EpochProfile*>& epochs) {
  const auto first = std::ranges::find_if(epochs, &EpochProfile::has_tree);
  std::vector<Node> trees;
  for (const EpochProfile* epoch : epochs) {
    Node& tree = trees.emplace_back(epoch->tree);
    if (epoch->has_tree()) tree.child(epoch->main().name).name = (*first)->main().name;
  }
  if (std::ranges::none_of(trees, nests_output_layer)) return trees;
  for (Node& tree : trees) {
    if (tree.find("train.decoder") == nullptr || tree.find("train.generator") == nullptr || nests_output_layer(tree))
      continue;
    Node& train = tree.child("train");
    Node output = take_output_layer(train);
    add_to_decoder(train, output, 1);
    std::ranges::move(output.children, std::back_inserter(train.child("decoder").child("bwd").children));
  }
  return trees;
}

Node shared_outline(const std::vector<Node>& trees, std::size_t needed) {
  std::vector<const Node*> roots;
  for (const Node& tree : trees) roots.push_back(&tree);
  return outline_of(roots, needed);
}

void arrange(Node& tree, const Node& outline) {
  std::map<std::string_view, const Node*> places;
  for (const Node& node : outline.children) places[node.name] = &node;
  std::ranges::stable_sort(tree.children, {}, [&](const Node& node) { return places.at(node.name); });
  for (Node& node : tree.children) arrange(node, *places.at(node.name));
}

void lift_output_layer(Node& tree) {
  if (!nests_output_layer(tree)) return;
  Node& train = tree.child("train");
  Node output = take_output_layer(train.child("decoder").child("bwd"));
  add_to_decoder(train, output, -1);
  train.child("decoder").name = kBareDecoder;
  train.children.push_back(std::move(output));
}

}  // namespace nmt

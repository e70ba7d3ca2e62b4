#include "profiler/tree.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace nmt::profiler {
namespace {

constexpr int kDigits = 6;  // as printf's %g

std::string format_seconds(double seconds) {
  std::array<char, 32> text{};
  const auto result = std::to_chars(text.begin(), text.end(), seconds, std::chars_format::general, kDigits);
  return {text.begin(), result.ptr};
}

double as_printed(double seconds) {
  const std::string text = format_seconds(seconds);
  std::from_chars(text.data(), text.data() + text.size(), seconds);
  return seconds;
}

// Rounds to the printed digits. Children that round up could pass their parent, which then rounds up too.
Node rounded(Node node) {
  double measured_children = 0;
  double printed_children = 0;
  for (Node& child : node.children) {
    measured_children += child.seconds;
    child = rounded(child);
    printed_children += child.seconds;
  }
  const bool children_fit = measured_children <= node.seconds * (1 + 1e-9);
  node.seconds = as_printed(node.seconds);
  if (children_fit && node.seconds < printed_children) {
    const double last_digit = std::pow(10.0, std::floor(std::log10(printed_children)) - (kDigits - 1));
    node.seconds = as_printed(printed_children);
    if (node.seconds < printed_children) node.seconds = as_printed(node.seconds + last_digit);
  }
  return node;
}

std::string format_children(const Node& parent) {
  std::string line;
  for (const Node& node : parent.children) {
    if (!line.empty()) line += ',';
    const std::string total = format_seconds(node.seconds);
    line += node.name + ':' + (node.children.empty() ? total : "{total:" + total + ',' + format_children(node) + '}');
  }
  return line;
}

}  // namespace

const Node* Node::find(std::string_view path) const {
  const std::size_t dot = path.find('.');
  const auto child = std::ranges::find(children, path.substr(0, dot), &Node::name);
  if (child == children.end()) return nullptr;
  return dot == std::string_view::npos ? &*child : child->find(path.substr(dot + 1));
}

Node project(const Node& tree, const Node& outline) {
  Node result{outline.name, tree.seconds, tree.calls, {}};
  const Node never_ran;
  for (const Node& wanted : outline.children) {
    const Node* measured = tree.find(wanted.name);
    result.children.push_back(project(measured != nullptr ? *measured : never_ran, wanted));
  }
  return result;
}

std::string format_line(const Node& root) { return format_children(rounded(root)); }

}  // namespace nmt::profiler

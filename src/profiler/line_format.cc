#include "profiler/line_format.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace nmt::profiler {
namespace {

constexpr int kDigits = 6;  // printf's %g prints as many.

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

class Parser {
 public:
  Parser(std::string_view text, std::size_t& offset) : text_(text), at_(offset) {}

  Node root() {
    Node node;
    do {
      add_child(node, name(), 1);
    } while (accept(','));
    at_ = std::min(text_.find_first_not_of(" \t\r", at_), text_.size());
    if (at_ < text_.size() && text_[at_] != '\n') fail("expected ',' or the end of the line");
    for (const Node& child : node.children) node.seconds += child.seconds;
    return node;
  }

 private:
  [[noreturn]] void fail(const std::string& what) const {
    throw SyntaxError(at_, at_ < text_.size() ? what : what + ", but the text ends");
  }

  [[nodiscard]] std::size_t next() const { return std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool accept(char mark) {
    if (next() == text_.size() || text_[next()] != mark) return false;
    at_ = next() + 1;
    return true;
  }

  // Reads a name and the colon after it.
  std::string_view name() {
    at_ = next();
    const std::size_t end = std::min(text_.find_first_of(":,{}<>\r\n", at_), text_.size());
    std::string_view word = text_.substr(at_, end - at_);
    if (word.size() > kMaxNameBytes) fail("a name is past the limit of " + std::to_string(kMaxNameBytes) + " bytes");
    while (word.ends_with(' ') || word.ends_with("(*)")) word.remove_suffix(word.back() == ' ' ? 1 : 3);
    if (word.empty()) fail("expected a name");
    at_ = end;
    if (!accept(':')) fail("expected ':' after a name");
    return word;
  }

  double seconds() {
    at_ = next();
    double value = 0;
    const auto [end, error] = std::from_chars(text_.data() + at_, text_.data() + text_.size(), value);
    if (error != std::errc{} || !std::isfinite(value) || value < 0 || value > kMaxReadSeconds) {
      fail("expected seconds, from 0 to 1e12");
    }
    at_ = end - text_.data();
    return value;
  }

  void add_child(Node& parent, std::string_view child_name, int depth) {
    if (depth > kMaxReadDepth) fail("nested past the limit of " + std::to_string(kMaxReadDepth) + " levels");
    if (++nodes_ > kMaxReadNodes) fail("past the limit of " + std::to_string(kMaxReadNodes) + " nodes");
    if (std::ranges::count(parent.children, child_name, &Node::name) > 0) fail("this name comes twice in its parent");
    Node& node = parent.children.emplace_back(Node{std::string(child_name)});
    if (accept('{')) {
      read_children(node, '}', depth);
    } else if (accept('<')) {
      read_children(node, '>', depth);
    } else {
      node.seconds = seconds();
    }
  }

  void read_children(Node& node, char closing, int depth) {
    bool has_total = false;
    do {
      const std::string_view word = name();
      if (word != "total") {
        add_child(node, word, depth + 1);
        continue;
      }
      if (has_total) fail("a second total");
      node.seconds = seconds();
      has_total = true;
    } while (accept(','));
    at_ = next();
    if (!accept(closing)) fail(std::string("expected ',' or '") + closing + "'");
    if (has_total) return;
    for (const Node& child : node.children) node.seconds += child.seconds;
  }

  std::string_view text_;
  std::size_t& at_;
  int nodes_ = 0;
};

}  // namespace

std::string format_line(const Node& root) { return format_children(rounded(root)); }

Node parse_line(std::string_view text, std::size_t& offset) { return Parser(text, offset).root(); }

}  // namespace nmt::profiler

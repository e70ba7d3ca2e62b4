#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <utility>

#include "nmt/trace/path_tree.h"

namespace nmt::trace {

constexpr int kNoOperator = -1;

// Where a span lies in the tree, which the spans inside it inherit.
struct Place {
  int node = PathTree::kRoot;
  int module = PathTree::kRoot;     // This is a node of the tree of modules, whose root stands for none.
  int operator_name = kNoOperator;  // The innermost operator gets the time in the table of operators.
  bool is_backward = false;
};

// Decides each host span's path. A span lies under the one around it, but an outermost module has `fwd` and `bwd`
// first, and a backward operator moves to the module whose forward operator has its sequence number.
class Placement {
 public:
  // Sorts each lane's spans, so that one comes after all that are around it.
  Placement(Events& events, PathTree& tree, int top);

  // `around` is the place of the innermost open span of the lane, or else the lane's own.
  [[nodiscard]] Place place(const Span& span, const Place& around, const Lane& lane);

 private:
  struct Maker {
    Nanoseconds begin = 0;
    int module = PathTree::kRoot;
  };

  void find_makers(const Lane& lane);
  [[nodiscard]] int module_of(const Span& span, const Place& around);
  [[nodiscard]] int attribute_module(int name);
  [[nodiscard]] int module_node(int parent, int module, bool is_backward);
  [[nodiscard]] int parent_of_backward(const Span& span, Place& place, const Lane& lane);
  [[nodiscard]] int parent_outside_modules(const Span& span, const Place& around);
  [[nodiscard]] int child(int parent, std::string_view name) { return tree_.child(parent, names_.number_of(name)); }

  Names& names_;
  PathTree& tree_;
  int top_;
  bool has_attributes_ = false;  // A trace of nmt.torch gets OpenNMT's nodes for what is outside the model too.
  PathTree modules_;
  std::unordered_map<int, int> attribute_modules_;
  std::map<std::string, std::unordered_map<std::int64_t, Maker>>
      makers_;  // The keys are a process and a sequence number.
  int last_backward_module_ = PathTree::kRoot;
};

}  // namespace nmt::trace

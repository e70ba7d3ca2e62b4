#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "nmt/trace/events.h"
#include "profiler/tree.h"

namespace nmt::trace {

// A tree whose nodes are numbers, and in which a child is found at once however many siblings it has.
class PathTree {
 public:
  static constexpr int kRoot = 0;

  struct Entry {
    int parent = kRoot;
    int name = 0;
    int depth = 0;
    std::int64_t calls = 0;
    double self_seconds = 0;
  };

  // Returns the child of that name, which is added if there is none. Past the depth that a record holds, it becomes its
  // parent's sibling. In a tree that is full, a new child's time stays with its parent.
  int child(int parent, int name);
  Entry& operator[](int node) { return entries_[node]; }

  // Returns the nodes that took time, with their totals. Siblings are in the order in which they were added.
  [[nodiscard]] profiler::Node totals(const Names& names) const;

 private:
  std::vector<Entry> entries_{Entry{}};
  std::unordered_map<std::uint64_t, int> children_;
};

}  // namespace nmt::trace

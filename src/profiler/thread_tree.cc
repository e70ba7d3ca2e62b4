#include "profiler/thread_tree.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

namespace nmt::profiler {
namespace {

Nanoseconds from_seconds(double seconds) { return std::llround(seconds * 1e9); }

}  // namespace

int ThreadTree::find_child(int parent, std::string_view name) {
  int* link = &entries_[parent].first_child;
  for (; *link != kNone; link = &entries_[*link].next_sibling) {
    if (entries_[*link].name == name) return *link;
  }
  const int node = size_.load(std::memory_order_relaxed);
  if (node == kMaxNodes) {
    throw std::length_error("profiler: scope '" + std::string(name) + "' is past the limit of " +
                            std::to_string(kMaxNodes) + " call paths");
  }
  entries_[node].name = name;
  entries_[node].parent = parent;
  size_.store(node + 1, std::memory_order_release);
  return *link = node;
}

void ThreadTree::enter_device(Nanoseconds begin) {
  if (entries_[place_.node].parent == 0) origin_ = begin;
  clock_->enter({place_.node, trace_.covers(begin), origin_}, entries_[place_.node].name);
}

void ThreadTree::count(std::initializer_list<std::string_view> path, Work work) {
  int node = place_.node;
  for (const std::string_view name : path) node = child_of(node, name);
  entries_[node].operations.add(work.operations);
  entries_[node].bytes.add(work.bytes);
  entries_[node].steps.add(work.steps);
  entries_[node].weight_bytes.add(work.weight_bytes);
  counted_ += work.operations;
}

// Idle time counts towards the outermost scope, which so spans wall time, and towards no scope inside it.
void ThreadTree::report(const DeviceScope& scope, const DeviceTimes& times) {
  const bool outermost = entries_[scope.node].parent == 0;
  charge(scope.node, from_seconds(std::max(0.0, times.end - times.begin - (outermost ? 0 : times.idle))), 1);
  if (outermost && times.idle > 0) charge(child_of(scope.node, kIdle), from_seconds(times.idle), 1);
  if (!scope.traced) return;
  trace_.add({entries_[scope.node].name, Trace::kDeviceLane, scope.origin + from_seconds(times.begin),
              scope.origin + from_seconds(times.end), 0, &entries_[scope.node]});
}

int ThreadTree::mirror(const ThreadTree& other, int node) {
  if (node == 0 || &other == this) return node;
  return child_of(mirror(other, other.entries_[node].parent), other.entries_[node].name);
}

void ThreadTree::trace_share(Nanoseconds begin, Nanoseconds end) noexcept {
  if (trace_.covers(begin)) trace_.add({entries_[place_.node].name, lane_, begin, end});
}

void ThreadTree::end_region(int waiting, int threads, Nanoseconds duration, Nanoseconds busy) noexcept {
  const Nanoseconds mean_wait = std::max<Nanoseconds>(duration - busy / threads - 1, 0);
  charge(waiting, mean_wait, place_.weight);
  entries_[waiting].helped.add(mean_wait * (threads - 1));
  entries_[place_.node].helped.add((duration - mean_wait) * (threads - 1));
}

Node& ThreadTree::counterpart(Node& root, int node) const {
  return node == 0 ? root : counterpart(root, entries_[node].parent).child(entries_[node].name);
}

void ThreadTree::add_to(Node& root) const {
  for (int i = 1, size = size_.load(std::memory_order_acquire); i < size; ++i) {
    const Entry& entry = entries_[i];
    Node& node = counterpart(root, i);
    node.work += {entry.operations.get(), entry.bytes.get(), entry.steps.get(), entry.weight_bytes.get()};
    for (int above = i; above != 0; above = entries_[above].parent) {
      counterpart(root, above).thread_seconds += to_seconds(entry.helped.get());
    }
    if (entry.calls.get() == 0) continue;
    const double min = to_seconds(entry.min.get());
    node.min_seconds = node.calls == 0 ? min : std::min(node.min_seconds, min);
    node.max_seconds = std::max(node.max_seconds, to_seconds(entry.max.get()));
    node.calls += entry.calls.get();
    node.seconds += to_seconds(entry.wall.get());
    node.thread_seconds += to_seconds(entry.total.get());
  }
}

bool ThreadTree::leads(std::string_view name) const {
  return std::any_of(&entries_[1], entries_.data() + size_.load(std::memory_order_acquire), [&](const Entry& entry) {
    const bool unweighted = entry.wall.get() == static_cast<double>(entry.total.get());
    return entry.parent == 0 && entry.name == name && entry.calls.get() > 0 && unweighted;
  });
}

void ThreadTree::reset() {
  for (int i = 0, size = size_.load(std::memory_order_acquire); i < size; ++i) {
    Entry& entry = entries_[i];
    for (Shared<std::int64_t>* total : {&entry.calls, &entry.total, &entry.helped, &entry.max}) total->set(0);
    for (Shared<double>* total : {&entry.wall, &entry.operations, &entry.bytes, &entry.steps, &entry.weight_bytes})
      total->set(0);
    entry.min.set(kLongest);
  }
}

}  // namespace nmt::profiler

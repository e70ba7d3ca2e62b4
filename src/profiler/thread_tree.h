#pragma once

#include <array>
#include <atomic>
#include <initializer_list>
#include <limits>
#include <string_view>
#include <thread>

#include "profiler/clock.h"
#include "profiler/trace.h"
#include "profiler/tree.h"

namespace nmt::profiler {

// Holds one thread's totals by call path. Only that thread writes them, and any thread may read them. It is internal to
// the profiler.
class ThreadTree {
 public:
  static constexpr int kMaxNodes = 1024;

  // Says where a thread's next scope goes, and how much its time weighs as wall time.
  struct Place {
    int node = 0;
    double weight = 1;
  };

  ThreadTree(Trace& trace, int lane) : trace_(trace), lane_(lane) {}

  [[nodiscard]] std::thread::id owner() const { return owner_; }
  void set_clock(DeviceClock* clock) { clock_ = clock; }

  // Returns the time that `leave` takes back.
  Nanoseconds enter(std::string_view name);
  void leave(Nanoseconds begin) noexcept;
  // Adds to the node at `path` below the open one.
  void count(std::initializer_list<std::string_view> path, Work work);
  void report(const DeviceScope& scope, const DeviceTimes& times);

  // --- Regions
  [[nodiscard]] Place place() const { return place_; }
  void move_to(Place place) { place_ = place; }
  // Returns this tree's node for the same path as another tree's.
  int mirror(const ThreadTree& other, int node);
  void trace_share(Nanoseconds begin, Nanoseconds end) noexcept;
  // `threads` were held for `duration`, and worked for `busy` in all. `waiting` is the node for the rest.
  void end_region(int waiting, int threads, Nanoseconds duration, Nanoseconds busy) noexcept;
  int child_of(int parent, std::string_view name);

  // --- Reading
  // Adds to a tree, whose work does not yet include the children's.
  void add_to(Node& root) const;
  // Whether this thread ran that outermost scope by itself, and not as a region's worker.
  [[nodiscard]] bool leads(std::string_view name) const;
  void reset();

 private:
  // With one writer, relaxed loads and stores are enough, and cost what plain ones do.
  template <typename T>
  class Shared {
   public:
    explicit Shared(T value = {}) : value_(value) {}
    [[nodiscard]] T get() const { return value_.load(std::memory_order_relaxed); }
    void set(T value) { value_.store(value, std::memory_order_relaxed); }
    void add(T amount) { set(get() + amount); }

   private:
    std::atomic<T> value_;
  };

  static constexpr int kNone = -1;
  static constexpr Nanoseconds kLongest = std::numeric_limits<Nanoseconds>::max();

  struct Entry {
    std::string_view name;
    int parent = kNone;
    int first_child = kNone;
    int next_sibling = kNone;
    Shared<std::int64_t> calls;
    Shared<Nanoseconds> total;
    Shared<double> wall;         // Here the total is weighted as wall time.
    Shared<Nanoseconds> helped;  // Other threads spent this in regions that began here.
    Shared<Nanoseconds> min{kLongest};
    Shared<Nanoseconds> max;
    Shared<double> operations;
    Shared<double> bytes;
    Shared<double> steps;
    Shared<double> weight_bytes;
    double counted_before = 0;  // `counted_` had this value when the scope was last entered.
  };

  // Finds a child by its name's address, without comparing texts.
  struct Shortcut {
    std::string_view name;
    int parent = kNone;
    int child = kNone;
  };

  void charge(int node, Nanoseconds duration, double weight) noexcept;
  int find_child(int parent, std::string_view name);
  void enter_device(Nanoseconds begin);
  [[nodiscard]] Node& counterpart(Node& root, int node) const;

  Place place_;
  DeviceClock* clock_ = nullptr;
  Nanoseconds origin_ = 0;  // The outermost open scope began then, which the device's clock needs.
  double counted_ = 0;      // This sums all FLOPs that the thread has counted, from which a traced scope gets its own.
  Trace& trace_;
  int lane_;
  std::thread::id owner_ = std::this_thread::get_id();
  std::atomic<int> size_{1};
  std::array<Entry, kMaxNodes> entries_;
  std::array<Shortcut, kMaxNodes> shortcuts_;
};

inline int ThreadTree::child_of(int parent, std::string_view name) {
  Shortcut& shortcut = shortcuts_[(reinterpret_cast<std::uintptr_t>(name.data()) + parent * 65U) % kMaxNodes];
  if (shortcut.name.data() != name.data() || shortcut.name.size() != name.size() || shortcut.parent != parent) {
    shortcut = {name, parent, find_child(parent, name)};
  }
  return shortcut.child;
}

inline Nanoseconds ThreadTree::enter(std::string_view name) {
  const Nanoseconds begin = now();  // The clock is read first, since that waits for all work before it.
  place_.node = child_of(place_.node, name);
  entries_[place_.node].counted_before = counted_;
  if (clock_ != nullptr) enter_device(begin);
  return begin;
}

inline void ThreadTree::leave(Nanoseconds begin) noexcept {
  const Nanoseconds end = now();
  const int node = place_.node;
  place_.node = entries_[node].parent;
  if (clock_ != nullptr) {
    clock_->leave();
  } else {
    charge(node, end - begin, place_.weight);
  }
  if (!trace_.covers(begin)) return;
  const Entry& entry = entries_[node];
  trace_.add({entry.name, lane_, begin, end, counted_ - entry.counted_before, &entry});
}

inline void ThreadTree::charge(int node, Nanoseconds duration, double weight) noexcept {
  Entry& entry = entries_[node];
  entry.calls.add(1);
  entry.total.add(duration);
  entry.wall.add(static_cast<double>(duration) * weight);
  if (duration < entry.min.get()) entry.min.set(duration);
  if (duration > entry.max.get()) entry.max.set(duration);
}

}  // namespace nmt::profiler

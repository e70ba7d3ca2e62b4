#pragma once

#include <atomic>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "profiler/clock.h"
#include "profiler/trace.h"
#include "profiler/tree.h"

namespace nmt::profiler {

class ThreadTree;

// Keeps totals by call path. Each thread has a tree of its own, made at its first scope, so scopes neither lock nor
// allocate. Names are not copied, and must outlive the profiler: use string literals.
class Profiler {
 public:
  static constexpr int kMaxThreads = 2048;

  Profiler();
  ~Profiler();
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;

  // Adds to the open scope's counters, or to those at `path` below it.
  void count(Work work, std::initializer_list<std::string_view> path = {});

  // Returns the totals of closed scopes under a nameless root, merged by path. Other threads may be running. Where
  // several threads open the same outermost scope, its seconds are their mean.
  [[nodiscard]] Node tree();
  // Zeroes the totals. Open scopes stay open. Other threads must be between scopes.
  void reset();

  [[nodiscard]] Trace& trace() { return trace_; }

  // From now on this thread's scopes get their seconds from `clock`, or with null from the host's. Call it between
  // scopes. While a clock is set, only this thread may call `tree` and `reset`.
  void set_clock(DeviceClock* clock);
  void report(const DeviceScope& scope, const DeviceTimes& times);

 private:
  friend class Scope;
  friend class Region;

  ThreadTree& this_thread();
  ThreadTree& find_this_thread();
  [[nodiscard]] std::vector<ThreadTree*> threads() const;

  std::uint64_t id_;
  std::vector<std::atomic<ThreadTree*>> threads_;
  std::atomic<int> thread_count_{0};
  DeviceClock* clock_ = nullptr;
  Trace trace_;
};

// Times its own lifetime as a child of the enclosing scope. With a null profiler it does nothing.
class Scope {
 public:
  Scope(Profiler* profiler, std::string_view name) {
    if (profiler != nullptr) open_ = enter(*profiler, name);
  }
  Scope(Profiler* profiler, std::string_view name, Work work) : Scope(profiler, name) {
    if (profiler != nullptr) profiler->count(work);
  }
  ~Scope() {
    if (open_.tree != nullptr) leave(open_);
  }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

 private:
  // An Open is passed by value, so that a scope that is off lives in registers.
  struct Open {
    ThreadTree* tree;
    Nanoseconds begin;
  };

  static Open enter(Profiler& profiler, std::string_view name);
  static void leave(Open open) noexcept;

  Open open_{};
};

// Times a parallel region. The threads' scopes go below the one that was open when the region began, with the mean over
// the threads as wall time. What they do not spend working goes to a node `waiting`.
class Region {
 public:
  Region(Profiler* profiler, int threads);
  ~Region();
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;

  // Each thread holds one while it works, and so does the region's own thread if it takes part.
  class Worker {
   public:
    explicit Worker(Region& region);
    ~Worker();
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

   private:
    Region& region_;
    ThreadTree* tree_ = nullptr;
    int outer_node_ = 0;
    double outer_weight_ = 1;
    Nanoseconds begin_ = 0;
  };

 private:
  Profiler* profiler_;
  int threads_;
  ThreadTree* starter_ = nullptr;
  int node_ = 0;
  int waiting_ = 0;
  double weight_ = 1;
  Nanoseconds begin_ = 0;
  std::atomic<Nanoseconds> busy_{0};
};

}  // namespace nmt::profiler

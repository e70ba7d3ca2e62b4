#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "kernels/cpu/thread_pool.h"
#include "profiler/profiler.h"

namespace nmt::kernels::cpu {

struct Range {
  int first = 0;
  int count = 0;

  [[nodiscard]] int end() const { return first + count; }
};

// Returns part `index` of `total` items cut into `parts` nearly equal ranges.
inline Range partition(int total, int parts, int index) {
  const auto border = [&](int i) { return static_cast<int>(std::int64_t{total} * i / parts); };
  return {border(index), border(index + 1) - border(index)};
}

// Says how evenly work was divided. These are counts, so they do not depend on the cores that the machine has.
struct WorkBalance {
  std::int64_t regions = 0;  // Each parallel region ends in a barrier.
  std::int64_t operations = 0;
  std::int64_t busiest = 0;  // This sums the operations of each region's busiest thread, before any stealing.
};

// Divides work among threads. Reductions use a fixed partition of it, so results repeat exactly for a thread count.
//
// Inside a parallel region `for_each` and `for_rows` stay on the calling thread. So a region can hold a whole time loop
// or search, whose kernels then need no barriers.
class ThreadTeam {
 public:
  explicit ThreadTeam(int size) : size_(size), pool_(size), tallies_(size) {}

  [[nodiscard]] int size() const { return size_; }
  // Returns the threads that a call from here would use: the whole team, or inside a region only the caller.
  [[nodiscard]] Range available() const;

  // With a profiler, each parallel region is timed as a profiler::Region.
  void set_profiler(profiler::Profiler* profiler) { profiler_ = profiler; }
  [[nodiscard]] profiler::Profiler* profiler() const { return profiler_; }

  // Calls work(thread) for every thread as one parallel region, and rethrows what any of them throws. Inside, denormals
  // are flushed to zero and libraries see a single thread.
  void run(const std::function<void(int thread)>& work) const;

  // Runs a region without work in which every thread takes part, which costs what a region's barrier does.
  void meet() const;

  // As `run`, but each thread's kernels touch only the rows in rows_of(thread), whatever matrices they are given.
  void run_on_rows(const std::function<Range(int thread)>& rows_of, const std::function<void()>& work) const;
  // Returns the part of so many rows that the caller may touch.
  [[nodiscard]] static Range own_rows(int rows);

  // Calls work(item, thread) for each item. A thread starts on its own partition and then steals from the others, so a
  // result must not depend on which thread made it.
  void for_each(int items, const std::function<void(int item, int thread)>& work) const;

  // Partitions `rows` rows of about `row_cost` element operations each. Little work takes few threads.
  void for_rows(int rows, int row_cost, const std::function<void(Range)>& work) const;

  // Work inside `run` and `for_each` counts its operations with this. `for_rows` counts by itself.
  static void count(std::int64_t operations);
  // Returns the counts since the last call.
  [[nodiscard]] WorkBalance take_balance();

 private:
  struct alignas(64) Tally {
    std::atomic<int> items_taken{0};
    std::atomic<std::int64_t> operations{0};
  };

  int size_;
  profiler::Profiler* profiler_ = nullptr;
  mutable ThreadPool pool_;
  mutable std::vector<Tally> tallies_;  // Each thread has one for the current region.
  mutable WorkBalance balance_;
};

}  // namespace nmt::kernels::cpu

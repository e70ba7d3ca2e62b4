#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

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

// A team of OpenMP threads. Reductions use a fixed partition of the work, so results repeat exactly for a thread count.
class ThreadTeam {
 public:
  explicit ThreadTeam(int size) : size_(size) {}

  [[nodiscard]] int size() const { return size_; }
  // With a profiler, each parallel run is timed as a profiler::Region.
  void set_profiler(profiler::Profiler* profiler) { profiler_ = profiler; }
  [[nodiscard]] profiler::Profiler* profiler() const { return profiler_; }

  // Calls work(thread) for every thread, and rethrows what any of them throws. Inside, denormals are flushed to
  // zero and libraries see a single thread.
  void run(const std::function<void(int thread)>& work) const;

  // Calls work(item, thread) for each item. A thread starts on its own partition and then steals from the others, so a
  // result must not depend on which thread made it.
  void for_each(int items, const std::function<void(int item, int thread)>& work) const;

  // Partitions `rows` rows of about `row_cost` element operations each. Little work takes few threads.
  void for_rows(int rows, int row_cost, const std::function<void(Range)>& work) const;

 private:
  int size_;
  profiler::Profiler* profiler_ = nullptr;
};

}  // namespace nmt::kernels::cpu

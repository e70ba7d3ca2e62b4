#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "profiler/tree.h"

namespace nmt::profiler {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  // The seconds since the last lap, or since construction.
  double lap() {
    const Clock::time_point previous = start_;
    start_ = Clock::now();
    return std::chrono::duration<double>(start_ - previous).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// Times scopes on a device that runs behind the host. It notes each border in the device's queue, and reads the
// times later, so a border never waits.
class DeviceClock {
 public:
  virtual ~DeviceClock() = default;

  // `node` is below Profiler::kMaxNodes.
  virtual void enter(int node, std::string_view name) noexcept = 0;
  virtual void leave() noexcept = 0;

  // Waits for the device, and returns each node's seconds since the last call.
  virtual std::vector<double> take_seconds() = 0;
};

// Totals by call path, for the one thread that opens scopes. Memory is fixed at construction. Names are not
// copied, so they must outlive the profiler: use string literals.
class Profiler {
 public:
  static constexpr int kMaxNodes = 1024;

  Profiler();

  // Charges time that was measured elsewhere, such as by worker threads, to each node of a path below the open scope.
  void add(std::initializer_list<std::string_view> path, double seconds);

  // From now on scopes get their seconds from `clock`, or with null from the host's. Call it between scopes.
  void set_clock(DeviceClock* clock) { clock_ = clock; }

  // The totals of closed scopes, under a nameless root.
  [[nodiscard]] Node tree();

  // Zeroes the totals. Open scopes stay open.
  void reset();

 private:
  friend class Scope;
  static constexpr int kNone = -1;

  struct Entry {
    std::string_view name;
    int parent = kNone;
    int first_child = kNone;
    int next_sibling = kNone;
    double seconds = 0;
    std::int64_t calls = 0;
  };

  int child_of(int parent, std::string_view name);
  void charge(int entry, double seconds) noexcept;
  void collect_device_seconds();
  [[nodiscard]] Node snapshot(int entry) const;

  std::vector<Entry> entries_;
  int open_ = 0;
  DeviceClock* clock_ = nullptr;
};

// Times its own lifetime as a child of the enclosing scope. With a null profiler it does nothing.
class Scope {
 public:
  Scope(Profiler* profiler, std::string_view name);
  ~Scope();
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

 private:
  Profiler* profiler_;
  std::chrono::steady_clock::time_point start_;
};

}  // namespace nmt::profiler

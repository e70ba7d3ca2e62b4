#pragma once

#include <atomic>
#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "profiler/clock.h"

namespace nmt::profiler {

// Keeps single scopes from a window of time, in fixed memory. Those that do not fit are counted.
class Trace {
 public:
  static constexpr int kDeviceLane = -1;  // Threads are numbered from 0, in the order of their first scopes.

  struct Event {
    std::string_view name;
    int lane = 0;
    Nanoseconds begin = 0;
    Nanoseconds end = 0;
  };

  // Call these three while no other thread is in a scope.
  void start(std::size_t capacity);
  void stop() { since_.store(kNever, std::memory_order_relaxed); }
  // Returns the trace in Chrome's format, which Perfetto opens.
  [[nodiscard]] std::string to_json() const;

  [[nodiscard]] std::size_t kept() const;
  [[nodiscard]] std::size_t dropped() const { return offered_ - kept(); }

  // Whether a scope that began then lies in the window.
  [[nodiscard]] bool covers(Nanoseconds begin) const { return begin >= since_.load(std::memory_order_relaxed); }
  void add(const Event& event) noexcept;

 private:
  static constexpr Nanoseconds kNever = std::numeric_limits<Nanoseconds>::max();

  std::atomic<Nanoseconds> since_{kNever};
  Nanoseconds origin_ = 0;
  std::atomic<std::size_t> offered_{0};
  std::vector<Event> events_;
};

}  // namespace nmt::profiler

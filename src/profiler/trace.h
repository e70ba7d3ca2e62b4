#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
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
    double operations = 0;       // These FLOPs were counted while the scope was open.
    const void* path = nullptr;  // A device's event shares this with the host's event of the same scope.
  };

  using Labels = std::vector<std::pair<std::string, std::int64_t>>;

  // Call these four while no other thread is in a scope.
  void start(std::size_t capacity);
  // The scopes that begin from now until the next call carry these labels.
  void label(Labels labels);
  void stop() { since_.store(kNever, std::memory_order_relaxed); }
  // Returns the trace in Chrome's format, which Perfetto opens. The lane of a device's clock gets this name.
  [[nodiscard]] std::string to_json(const std::string& device = "GPU") const;

  [[nodiscard]] std::size_t kept() const;
  [[nodiscard]] std::size_t dropped() const { return offered_ - kept(); }

  // Whether a scope that began then lies in the window.
  [[nodiscard]] bool covers(Nanoseconds begin) const { return begin >= since_.load(std::memory_order_relaxed); }
  void add(const Event& event) noexcept;

 private:
  [[nodiscard]] std::vector<const Event*> host_events() const;
  [[nodiscard]] std::string arguments_of(const Event& event) const;

  static constexpr Nanoseconds kNever = std::numeric_limits<Nanoseconds>::max();

  std::atomic<Nanoseconds> since_{kNever};
  Nanoseconds origin_ = 0;
  std::atomic<std::size_t> offered_{0};
  std::vector<Event> events_;
  std::vector<std::pair<Nanoseconds, Labels>> labels_;
};

}  // namespace nmt::profiler

#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>
#include <utility>

namespace nmt::profiler {

using Nanoseconds = std::int64_t;

inline Nanoseconds now() noexcept {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

constexpr double to_seconds(double nanoseconds) { return nanoseconds / 1e9; }

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return to_seconds(now() - start_); }

 private:
  Nanoseconds start_ = now();
};

// A scope that a device has yet to time. The clock hands it back unchanged.
struct DeviceScope {
  int node = 0;
  bool traced = false;
  Nanoseconds origin = 0;  // The host entered the outermost scope at this time.
};

// Times are in seconds since the device reached the outermost scope.
struct DeviceTimes {
  double begin = 0;
  double end = 0;
  double idle = 0;  // The device was idle for this long between the two.
};

// Times scopes on a device that runs behind the host. It notes each border in the device's queue, so a border never
// waits, and calls Profiler::report for each scope later, from inside one of these calls.
class DeviceClock {
 public:
  virtual ~DeviceClock() = default;

  virtual void enter(const DeviceScope& scope, std::string_view name) noexcept = 0;
  virtual void leave() noexcept = 0;
  // Waits for the device, and reports every scope that has been left.
  virtual void finish() = 0;
};

}  // namespace nmt::profiler

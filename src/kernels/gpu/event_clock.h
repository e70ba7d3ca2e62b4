#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <utility>
#include <vector>

#include "kernels/gpu/event.h"
#include "profiler/clock.h"
#include "profiler/profiler.h"

namespace nmt::kernels::gpu {

class Queue;

// Times scopes with events in the queue.
//
// Events cut the queue into intervals. One in which the host queued no work is idle time. Events cannot see
// a gap within an interval, so one that a slow host leaves there is charged to the scope.
class EventClock final : public profiler::DeviceClock {
 public:
  struct Totals {
    double idle_seconds = 0;
    // The totals cover the intervals that are not idle, as the device and as the host saw them. When the host's time
    // nears the device's, the device has spent part of its own waiting for launches.
    double device_seconds = 0;
    double host_seconds = 0;
  };

  EventClock(Queue& queue, profiler::Profiler& profiler);

  void enter(const profiler::DeviceScope& scope, std::string_view name) noexcept override;
  void leave() noexcept override;
  void finish() override;

  // The host is about to queue work, or to do something long that queues none.
  void work_begins();
  void work_pauses();

  // Returns the totals of the intervals that have been read since the last call.
  Totals take_totals() { return std::exchange(totals_, {}); }

 private:
  enum class Border : std::uint8_t { none, enter, leave };

  struct Mark {
    std::unique_ptr<Event> event;
    bool recorded = false;  // A mark without an event has the time of the mark before.
    bool after_work = false;
    Border border = Border::none;
    profiler::DeviceScope scope;
  };

  struct OpenScope {
    profiler::DeviceScope scope;
    double begin = 0;
    double idle_before = 0;
  };

  void mark(Border border, const profiler::DeviceScope& scope, bool record);
  void mark_border(Border border, const profiler::DeviceScope& scope) noexcept;
  void read_oldest();

  Queue& queue_;
  profiler::Profiler& profiler_;
  std::vector<Mark> ring_;
  std::size_t written_ = 0;
  std::size_t read_ = 0;
  int depth_ = 0;
  bool working_ = false;
  profiler::Stopwatch since_work_began_;
  std::exception_ptr failure_;  // A border cannot throw, so its failure waits here.

  // These members are the reader's place, which trails the host's.
  std::unique_ptr<Event> last_event_;
  std::vector<OpenScope> open_;
  double wall_time_ = 0;  // Both times count from the start of the outermost scope.
  double idle_time_ = 0;
  Totals totals_;
};

}  // namespace nmt::kernels::gpu

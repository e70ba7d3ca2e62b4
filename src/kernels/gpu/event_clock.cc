#include "kernels/gpu/event_clock.h"

#include "kernels/gpu/queue.h"

namespace nmt::kernels::gpu {

EventClock::EventClock(Queue& queue, profiler::Profiler& profiler)
    : queue_(queue), profiler_(profiler), last_event_(queue.make_event(/*timed=*/true)) {
  constexpr int kMarks = 8192;  // The ring holds many more updates than the driver lets the host run ahead.
  ring_.resize(kMarks);
  for (Mark& mark : ring_) mark.event = queue.make_event(/*timed=*/true);
}

void EventClock::enter(const profiler::DeviceScope& scope, std::string_view name) noexcept {
  queue_.open_range(name);
  mark_border(Border::enter, scope);
  ++depth_;
}

void EventClock::leave() noexcept {
  --depth_;
  mark_border(Border::leave, {});
  queue_.close_range();
}

void EventClock::work_begins() {
  if (working_ || depth_ == 0) return;
  since_work_began_ = {};
  mark(Border::none, {}, true);
  working_ = true;
}

void EventClock::work_pauses() {
  if (working_) mark(Border::none, {}, true);
}

void EventClock::finish() {
  if (failure_) std::rethrow_exception(failure_);
  while (read_ < written_) read_oldest();
}

// Inner scopes leave idle time out, so borders with no work between them can share an event.
void EventClock::mark_border(Border border, const profiler::DeviceScope& scope) noexcept try {
  if (!failure_) mark(border, scope, working_ || depth_ == 0);
} catch (...) {
  failure_ = std::current_exception();
}

void EventClock::mark(Border border, const profiler::DeviceScope& scope, bool record) {
  if (written_ - read_ == ring_.size()) read_oldest();  // The oldest event has long passed, so this does not wait.
  Mark& mark = ring_[written_ % ring_.size()];
  if (record) mark.event->record();
  if (working_) totals_.host_seconds += since_work_began_.seconds();
  mark = {std::move(mark.event), record, std::exchange(working_, false), border, scope};
  ++written_;
}

void EventClock::read_oldest() {
  Mark& mark = ring_[read_++ % ring_.size()];
  if (mark.recorded) {
    if (!mark.event->has_passed()) mark.event->wait();
    const double seconds = open_.empty() ? 0 : mark.event->seconds_since(*last_event_);
    wall_time_ += seconds;
    (mark.after_work ? totals_.device_seconds : totals_.idle_seconds) += seconds;
    if (!mark.after_work) idle_time_ += seconds;
    std::swap(mark.event, last_event_);
  }
  if (mark.border == Border::enter) {
    if (open_.empty()) wall_time_ = idle_time_ = 0;
    open_.push_back({mark.scope, wall_time_, idle_time_});
  } else if (mark.border == Border::leave) {
    const OpenScope left = open_.back();
    open_.pop_back();
    profiler_.report(left.scope, {left.begin, wall_time_, idle_time_ - left.idle_before});
  }
}

}  // namespace nmt::kernels::gpu

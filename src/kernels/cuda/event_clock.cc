#include "kernels/cuda/event_clock.h"

#include <nvtx3/nvToolsExt.h>

#include <array>

namespace nmt::kernels::cuda {

EventClock::EventClock(int device, cudaStream_t stream, profiler::Profiler& profiler)
    : device_(device), stream_(stream), profiler_(profiler), last_event_(make_event(cudaEventDefault)) {
  constexpr int kMarks = 8192;  // The ring holds many more updates than the driver lets the host run ahead.
  ring_.resize(kMarks);
  for (Mark& mark : ring_) mark.event = make_event(cudaEventDefault);
}

void EventClock::enter(const profiler::DeviceScope& scope, std::string_view name) noexcept {
  std::array<char, 64> terminated{};
  name.copy(terminated.data(), terminated.size() - 1);
  nvtxRangePushA(terminated.data());
  mark_border(Border::enter, scope);
  ++depth_;
}

void EventClock::leave() noexcept {
  --depth_;
  mark_border(Border::leave, {});
  nvtxRangePop();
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
  if (record) {
    check(cudaSetDevice(device_), "select the GPU");
    check(cudaEventRecord(mark.event.get(), stream_), "record an event");
  }
  if (working_) totals_.host_seconds += since_work_began_.seconds();
  mark = {std::move(mark.event), record, std::exchange(working_, false), border, scope};
  ++written_;
}

void EventClock::read_oldest() {
  Mark& mark = ring_[read_++ % ring_.size()];
  if (mark.recorded) {
    if (!has_passed(mark.event)) check(cudaEventSynchronize(mark.event.get()), "run its work");
    float milliseconds = 0;
    if (!open_.empty())
      check(cudaEventElapsedTime(&milliseconds, last_event_.get(), mark.event.get()), "time an event");
    wall_time_ += milliseconds / 1e3;
    (mark.after_work ? totals_.device_seconds : totals_.idle_seconds) += milliseconds / 1e3;
    if (!mark.after_work) idle_time_ += milliseconds / 1e3;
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

}  // namespace nmt::kernels::cuda

#include "kernels/cuda/event_clock.h"

#include <nvtx3/nvToolsExt.h>

#include <array>

namespace nmt::kernels::cuda {

EventClock::EventClock(cudaStream_t stream)
    : stream_(stream), last_event_(make_event(cudaEventDefault)), seconds_(profiler::Profiler::kMaxNodes) {
  constexpr int kMarks = 8192;  // many more steps than the driver lets the host run ahead
  ring_.resize(kMarks);
  for (Mark& mark : ring_) mark.event = make_event(cudaEventDefault);
  open_.reserve(profiler::Profiler::kMaxNodes);
}

void EventClock::enter(int node, std::string_view name) noexcept {
  std::array<char, 64> terminated{};
  name.copy(terminated.data(), terminated.size() - 1);
  nvtxRangePushA(terminated.data());
  mark_border(Border::enter, node);
  ++depth_;
}

void EventClock::leave() noexcept {
  --depth_;
  mark_border(Border::leave, 0);
  nvtxRangePop();
}

void EventClock::work_begins() {
  if (working_ || depth_ == 0) return;
  mark(Border::none, 0, true);
  working_ = true;
}

void EventClock::work_pauses() {
  if (working_) mark(Border::none, 0, true);
}

std::vector<double> EventClock::take_seconds() {
  if (failure_) std::rethrow_exception(failure_);
  while (read_ < written_) read_oldest();
  return std::exchange(seconds_, std::vector<double>(seconds_.size()));
}

// Inner scopes leave idle time out, so borders with no work between them can share an event.
void EventClock::mark_border(Border border, int node) noexcept try {
  if (!failure_) mark(border, node, working_ || depth_ == 0);
} catch (...) {
  failure_ = std::current_exception();
}

void EventClock::mark(Border border, int node, bool record) {
  if (written_ - read_ == ring_.size()) read_oldest();  // long passed, so it does not wait
  Mark& mark = ring_[written_ % ring_.size()];
  if (record) check(cudaEventRecord(mark.event.get(), stream_), "record an event");
  mark = {std::move(mark.event), record, std::exchange(working_, false), border, node};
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
    (mark.after_work ? busy_time_ : idle_seconds_) += milliseconds / 1e3;
    std::swap(mark.event, last_event_);
  }
  if (mark.border == Border::enter) {
    open_.push_back({mark.node, open_.empty() ? wall_time_ : busy_time_});
  } else if (mark.border == Border::leave) {
    const OpenScope scope = open_.back();
    open_.pop_back();
    seconds_[scope.node] += (open_.empty() ? wall_time_ : busy_time_) - scope.start;
  }
}

}  // namespace nmt::kernels::cuda

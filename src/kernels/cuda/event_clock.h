#pragma once

#include <cstdint>
#include <exception>
#include <utility>
#include <vector>

#include "kernels/cuda/check.h"
#include "profiler/profiler.h"

namespace nmt::kernels::cuda {

// Times scopes with events in the stream, and gives each an NVTX range of the same name.
//
// Events cut the stream into intervals. One in which the host queued no work is idle time. It counts towards the
// outermost scope, which so spans wall time, and towards no scope inside it.
class EventClock final : public profiler::DeviceClock {
 public:
  explicit EventClock(cudaStream_t stream);

  void enter(int node, std::string_view name) noexcept override;
  void leave() noexcept override;
  std::vector<double> take_seconds() override;

  // The host is about to queue work, or to do something long that queues none.
  void work_begins();
  void work_pauses();

  // Of the intervals that have been read, since the last call.
  double take_idle_seconds() { return std::exchange(idle_seconds_, 0); }

 private:
  enum class Border : std::uint8_t { none, enter, leave };

  struct Mark {
    Event event;
    bool recorded = false;  // if not, it shares the time of the mark before
    bool after_work = false;
    Border border = Border::none;
    int node = 0;
  };

  struct OpenScope {
    int node;
    double start;
  };

  void mark(Border border, int node, bool record);
  void mark_border(Border border, int node) noexcept;
  void read_oldest();

  cudaStream_t stream_;
  std::vector<Mark> ring_;
  std::size_t written_ = 0;
  std::size_t read_ = 0;
  int depth_ = 0;
  bool working_ = false;
  std::exception_ptr failure_;  // from a border, which cannot throw

  // The reader's place, which trails the host's.
  Event last_event_;
  std::vector<OpenScope> open_;
  double wall_time_ = 0;
  double busy_time_ = 0;
  double idle_seconds_ = 0;
  std::vector<double> seconds_;
};

}  // namespace nmt::kernels::cuda

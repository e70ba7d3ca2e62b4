#include "nmt/trace/activity.h"

#include <algorithm>

namespace nmt::trace {
namespace {

double seconds_between(Nanoseconds from, Nanoseconds to) { return 1e-9 * static_cast<double>(to - from); }

// Measures the union of intervals that come in the order of their starts.
class Union {
 public:
  void add(const Work& work) {
    const Nanoseconds from = std::max(reached_, work.begin);
    reached_ = std::max(from, work.end);
    length_ += reached_ - from;
  }
  [[nodiscard]] Nanoseconds reached() const { return reached_; }
  [[nodiscard]] double seconds() const { return seconds_between(0, length_); }

 private:
  Nanoseconds reached_ = kNoLink;
  Nanoseconds length_ = 0;
};

}  // namespace

bool communicates(std::string_view name) {
  return name.starts_with("nccl") || name.starts_with("rccl") || name.starts_with("gloo:");
}

Activity activity_of(std::vector<Work>& work) {
  constexpr double kLongestLaunch = 1e-3;
  std::ranges::sort(work, {}, &Work::begin);
  Activity activity;
  Union all;
  Union computing;
  Union communicating;
  for (const Work& one : work) {
    if (&one != work.data() && one.begin > all.reached() && one.launched > all.reached()) {
      const double gap = seconds_between(all.reached(), one.begin);
      activity.late_launch_seconds += gap;
      if (gap > kLongestLaunch) activity.pause_seconds += gap;
    }
    all.add(one);
    (one.communicates ? communicating : computing).add(one);
    const double seconds = seconds_between(one.begin, one.end);
    if (one.role == Role::copy) activity.copy_seconds += seconds;
    if (one.role == Role::set) activity.set_seconds += seconds;
    if (one.role != Role::kernel) continue;
    activity.kernel_seconds += seconds;
    ++activity.kernels;
  }
  if (work.empty()) return activity;
  activity.seconds = seconds_between(work[0].begin, all.reached());
  if (is_work(work[0].role)) activity.busy_seconds = all.seconds();
  activity.communication_seconds = communicating.seconds();
  activity.exposed_seconds = std::max(0.0, all.seconds() - computing.seconds());
  return activity;
}

}  // namespace nmt::trace

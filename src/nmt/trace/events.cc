#include "nmt/trace/events.h"

#include <algorithm>

#include "profiler/fold.h"

namespace nmt::trace {

void Interval::cover(Nanoseconds from, Nanoseconds to) {
  begin = std::min(begin, from);
  end = std::max(end, to);
}

double Interval::seconds_of(Nanoseconds from, Nanoseconds to) const {
  from = std::max(from, begin);
  to = std::min(to, end);
  return from < to ? 1e-9 * static_cast<double>(to - from) : 0;
}

int Names::number_of(std::string_view name) {
  constexpr std::size_t kMaxNames = 200'000;
  if (const auto found = numbers_.find(name); found != numbers_.end()) return found->second;
  if (names_.size() >= kMaxNames && name != profiler::kFolded) return number_of(profiler::kFolded);
  const auto number = static_cast<int>(names_.size());
  numbers_[names_.emplace_back(name)] = number;
  return number;
}

}  // namespace nmt::trace

#include "profiler/trace.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <set>

#include "profiler/json_text.h"

namespace nmt::profiler {
namespace {

// Times are formatted from whole numbers, since rounding could push a scope outside its parent.
std::string microseconds(Nanoseconds time) {
  time = std::max<Nanoseconds>(time, 0);
  return std::to_string(time / 1000) + '.' + std::to_string(1000 + time % 1000).substr(1);
}

std::string place(int lane) { return R"("pid":1,"tid":)" + std::to_string(lane + 2); }

}  // namespace

void Trace::start(std::size_t capacity) {
  events_.assign(capacity, {});
  labels_.clear();
  offered_ = 0;
  since_ = origin_ = now();
}

void Trace::label(Labels labels) { labels_.emplace_back(now(), std::move(labels)); }

std::size_t Trace::kept() const { return std::min(offered_.load(), events_.size()); }

void Trace::add(const Event& event) noexcept {
  const std::size_t index = offered_.fetch_add(1, std::memory_order_relaxed);
  if (index < events_.size()) events_[index] = event;
}

// A device runs behind the host, so each of its events takes its labels and FLOPs from the host's event that queued it.
// This returns that one for a device's event, and any other event itself.
std::vector<const Trace::Event*> Trace::host_events() const {
  std::map<const void*, std::deque<const Event*>> unpaired;
  for (std::size_t i = 0; i < kept(); ++i) {
    if (events_[i].lane != kDeviceLane && events_[i].path != nullptr) unpaired[events_[i].path].push_back(&events_[i]);
  }
  std::vector<const Event*> hosts;
  for (std::size_t i = 0; i < kept(); ++i) {
    std::deque<const Event*>& queued = unpaired[events_[i].path];
    const bool pairs = events_[i].lane == kDeviceLane && !queued.empty();
    hosts.push_back(pairs ? queued.front() : &events_[i]);
    if (pairs) queued.pop_front();
  }
  return hosts;
}

std::string Trace::arguments_of(const Event& event) const {
  const auto next = std::ranges::upper_bound(labels_, event.begin, {}, &decltype(labels_)::value_type::first);
  Labels labels = next == labels_.begin() ? Labels() : std::prev(next)->second;
  if (event.operations > 0) labels.emplace_back("flops", std::llround(event.operations));
  std::string text;
  for (const auto& [name, value] : labels)
    text += (text.empty() ? "" : ",") + json_string(name) + ':' + std::to_string(value);
  return text.empty() ? text : R"(,"args":{)" + text + '}';
}

std::string Trace::to_json(const std::string& device) const {
  const std::vector<const Event*> hosts = host_events();
  std::string text = R"({"otherData":{"dropped_events":)" + std::to_string(dropped()) + R"(},"traceEvents":[)";
  const char* separator = "\n";
  const auto append = [&](const std::string& fields) {
    text += std::exchange(separator, ",\n") + ('{' + fields + '}');
  };
  std::set<int> lanes;
  for (std::size_t i = kept(); i-- > 0;) {  // Going backwards puts a parent before a child that began with it.
    const Event& event = events_[i];
    if (lanes.insert(event.lane).second) {
      const std::string name = event.lane == kDeviceLane ? device : "thread " + std::to_string(event.lane);
      append(R"("ph":"M","name":"thread_name",)" + place(event.lane) + R"(,"args":{"name":)" + json_string(name) + '}');
    }
    append(R"("ph":"X","name":)" + json_string(event.name) + ',' + place(event.lane) + R"(,"ts":)" +
           microseconds(event.begin - origin_) + R"(,"dur":)" + microseconds(event.end - event.begin) +
           arguments_of(*hosts[i]));
  }
  return text + "\n]}\n";
}

}  // namespace nmt::profiler

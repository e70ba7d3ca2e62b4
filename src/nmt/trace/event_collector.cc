#include "nmt/trace/event_collector.h"

#include <algorithm>
#include <array>
#include <utility>

#include "nmt/base/numbers.h"
#include "nmt/base/strings.h"
#include "nmt/profile/record.h"
#include "profiler/fold.h"

namespace nmt::trace {
namespace {

constexpr std::string_view kStepPrefix = "ProfilerStep#";
constexpr std::string_view kAttributePrefix = "nmt.module: ";
constexpr std::string_view kModulePrefix = "nn.Module: ";

// Returns nothing for an event that would count time twice, or that is a frame of Python's stack.
std::optional<Role> role_of(const RawEvent& event) {
  using enum Role;
  constexpr auto kCategories =
      std::to_array<std::pair<std::string_view, std::optional<Role>>>({{"cpu_op", forward},
                                                                       {"Operator", forward},
                                                                       {"cuda_runtime", launch},
                                                                       {"cuda_driver", launch},
                                                                       {"Runtime", launch},
                                                                       {"kernel", kernel},
                                                                       {"Kernel", kernel},
                                                                       {"gpu_memcpy", copy},
                                                                       {"Memcpy", copy},
                                                                       {"gpu_memset", set},
                                                                       {"Memset", set},
                                                                       {"gpu_user_annotation", {}},
                                                                       {"cuda_sync", {}},
                                                                       {"Trace", {}},
                                                                       {"overhead", {}},
                                                                       {"python_function", {}}});
  if (event.name.starts_with(kModulePrefix)) return module;
  const auto* known = std::ranges::find(kCategories, event.category, [](const auto& entry) { return entry.first; });
  const std::optional<Role> role = known == kCategories.end() ? annotation : known->second;
  if (role != annotation && role != forward) return role;
  // Old versions file annotations among the operators.
  if (event.name.starts_with(kStepPrefix)) return step;
  if (event.name.starts_with(kAttributePrefix)) return attribute;
  const bool is_autograds = event.forward_thread > 0 || event.name.starts_with("autograd::engine::evaluate_function");
  return role == forward && is_autograds ? backward : role;
}

// A kernel's full name can have thousands of bytes, of which the types of its template and its parameters are most.
std::string short_kernel_name(std::string_view name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  if (name.starts_with("void ")) name.remove_prefix(name.find(' ') + 1);
  // CUTLASS has one template for all its kernels, which differ in its argument.
  if (name.starts_with("cutlass::Kernel") && name.find('>') != std::string_view::npos &&
      name.find('<') < name.find('>'))
    name = name.substr(name.find('<') + 1, name.find_first_of("<>", name.find('<') + 1) - name.find('<') - 1);
  std::string kept;
  int depth = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (name.substr(at).starts_with(kAnonymous)) {
      at += kAnonymous.size() - 1;
    } else if (name[at] == '<' || name[at] == '(') {
      ++depth;
    } else if (name[at] == '>' || name[at] == ')') {
      --depth;
    } else if (depth == 0) {
      kept += name[at];
    }
  }
  return std::string(depth != 0 || trimmed(kept).empty() ? name : trimmed(kept));
}

std::string shown_name(std::string_view name, Role role) {
  if (role == Role::attribute) name.remove_prefix(kAttributePrefix.size());
  if (role == Role::module) name.remove_prefix(kModulePrefix.size());
  return printable(profiler::readable_name(role == Role::kernel ? short_kernel_name(name) : std::string(name)));
}

}  // namespace

void RawEvent::clear() {
  for (std::string* text : {&phase, &category, &name, &process, &thread, &given_name}) text->clear();
  time = duration = std::nullopt;
  correlation = sequence_number = step = kNoLink;
  forward_thread = device = source_tokens = target_tokens = 0;
}

Lane& EventCollector::lane_of(const RawEvent& event) {
  constexpr std::size_t kMaxLanes = 100'000;  // Each takes a kilobyte, so any further ones share the last.
  key_.assign(event.process).append(1, '\0').append(event.thread);
  if (const auto found = lanes_.find(key_); found != lanes_.end()) return *found->second;
  if (lanes_.size() == kMaxLanes) return events_.lanes.back();
  return *(lanes_[key_] = &events_.lanes.emplace_back(Lane{event.process, "thread " + event.thread}));
}

int EventCollector::name_of(const RawEvent& event, Role role) {
  constexpr std::size_t kMaxCachedBytes = std::size_t{16} << 20U;
  key_.assign(1, static_cast<char>(role)).append(event.name);
  if (const auto found = cached_names_.find(key_); found != cached_names_.end()) return found->second;
  const int name = events_.names.number_of(shown_name(event.name, role));
  cached_bytes_ += key_.size() + sizeof(*cached_names_.begin());
  if (cached_bytes_ < kMaxCachedBytes) cached_names_[key_] = name;
  return name;
}

void EventCollector::add_span(const RawEvent& event, Role role) {
  const Nanoseconds begin = event.time.value_or(0);
  const Nanoseconds end = begin + event.duration.value_or(0);
  std::optional<std::int64_t> step = event.step == kNoLink ? std::nullopt : std::optional(event.step);
  if (role == Role::step) step = number_in<std::int64_t>(std::string_view(event.name).substr(kStepPrefix.size()));
  if (step && (role == Role::step || event.source_tokens > 0)) {
    events_.steps[*step].interval.cover(begin, end);
    events_.steps[*step].tokens = {event.source_tokens, event.target_tokens};
  }
  if (is_work(role) && !device_) device_ = event.device;
  Lane& lane = lane_of(event);
  const std::int64_t link = is_operator(role) ? event.sequence_number : event.correlation;
  Span& span = lane.spans.emplace_back(Span{begin, end, link, name_of(event, role), role});
  if (event.phase == "B") begun_[&lane].push_back(&span);
}

const char* EventCollector::add(const RawEvent& event) {
  if (event.phase == "M" && event.name == "thread_name" && !event.given_name.empty())
    lane_of(event).name = event.given_name;
  if (event.phase != "X" && event.phase != "B" && event.phase != "E") return nullptr;
  if (!event.time) return "it has no ts";
  if (event.phase == "E") {
    std::vector<Span*>& open = begun_[&lane_of(event)];
    if (open.empty()) return nullptr;  // The range began before the recording did.
    if (open.back() != nullptr) open.back()->end = std::max(open.back()->begin, *event.time);
    open.pop_back();
    return nullptr;
  }
  const std::optional<Role> role = role_of(event);
  if (!role) {
    if (event.phase == "B") begun_[&lane_of(event)].push_back(nullptr);
    return nullptr;
  }
  // Chrome leaves out the duration of a range that had not ended, but Kineto never does.
  if (event.phase == "X" && !event.duration && role != Role::annotation) return "it has no dur";
  if (event.duration.value_or(0) < 0) return "its dur is negative";
  add_span(event, *role);
  return nullptr;
}

Events EventCollector::finish(const std::map<std::int64_t, std::string>& device_names) {
  for (const auto& [lane, open] : begun_) {
    Interval all;
    for (const Span& span : lane->spans) all.cover(span.begin, span.end);
    for (Span* span : open) {
      if (span != nullptr) span->end = all.end;
    }
  }
  if (device_ && device_names.contains(*device_)) events_.device = printable(device_names.at(*device_));
  for (Lane& lane : events_.lanes) lane.name = printable(profiler::readable_name(lane.name));
  return std::move(events_);
}

}  // namespace nmt::trace

#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "nmt/trace/events.h"

namespace nmt::trace {

// The fields of one entry of traceEvents that matter, with those of its `args`.
struct RawEvent {
  std::string phase;
  std::string category;
  std::string name;
  std::string process;
  std::string thread;
  std::string given_name;  // A metadata event names its thread by this.
  std::optional<Nanoseconds> time;
  std::optional<Nanoseconds> duration;
  std::int64_t correlation = kNoLink;
  std::int64_t sequence_number = kNoLink;
  std::int64_t forward_thread = 0;
  std::int64_t device = 0;
  std::int64_t step = kNoLink;
  std::int64_t source_tokens = 0;
  std::int64_t target_tokens = 0;

  // The strings keep their memory for the next event.
  void clear();
};

// Gives each event its role and its lane, in the spellings of every Kineto since 2022.
class EventCollector {
 public:
  // Returns what is wrong with the event, or null.
  [[nodiscard]] const char* add(const RawEvent& event);
  // A range that began and never ended lasts as long as its lane.
  [[nodiscard]] Events finish(const std::map<std::int64_t, std::string>& device_names);

 private:
  Lane& lane_of(const RawEvent& event);
  int name_of(const RawEvent& event, Role role);
  void add_span(const RawEvent& event, Role role);

  Events events_;
  std::unordered_map<std::string, Lane*> lanes_;
  std::unordered_map<std::string, int> cached_names_;  // The key is a role's byte, and then a name as the trace has it.
  std::size_t cached_bytes_ = 0;
  std::unordered_map<Lane*, std::vector<Span*>> begun_;
  std::optional<std::int64_t> device_;
  std::string key_;
};

}  // namespace nmt::trace

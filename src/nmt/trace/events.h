#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "nmt/data/batch.h"

// These structs hold what is kept of a trace in Chrome's format, which takes 32 bytes for each interval.
namespace nmt::trace {

using Nanoseconds = std::int64_t;

constexpr std::int64_t kNoLink = std::numeric_limits<std::int64_t>::min();

enum class Role : std::uint8_t {
  annotation,  // Any range on a host thread that has no other role is an annotation.
  step,        // Steps are left out of paths, so that they add up.
  attribute,   // nmt.torch names a module by its dotted path in the model.
  module,      // PyTorch names a module by its class, as in Linear_1.
  forward,     // An operator is `forward` unless autograd runs it for a node of the graph.
  backward,
  launch,
  kernel,
  copy,
  set,
};

[[nodiscard]] constexpr bool is_operator(Role role) { return role == Role::forward || role == Role::backward; }
[[nodiscard]] constexpr bool is_work(Role role) { return role >= Role::kernel; }

struct Span {
  Nanoseconds begin = 0;
  Nanoseconds end = 0;
  std::int64_t link =
      kNoLink;  // An operator has its sequence number here. A launch and its work have their correlation.
  int name = 0;
  Role role = Role::annotation;
};

struct Interval {
  Nanoseconds begin = std::numeric_limits<Nanoseconds>::max();
  Nanoseconds end = std::numeric_limits<Nanoseconds>::min();

  void cover(Nanoseconds from, Nanoseconds to);
  [[nodiscard]] bool holds(Nanoseconds time) const { return begin <= time && time < end; }
  // Returns the length of the part of [from, to) that lies inside.
  [[nodiscard]] double seconds_of(Nanoseconds from, Nanoseconds to) const;
};

// Gives each distinct name a number. Where every event has a name of its own, the later ones share one.
class Names {
 public:
  int number_of(std::string_view name);
  [[nodiscard]] const std::string& operator[](int number) const { return names_[number]; }

 private:
  std::deque<std::string> names_;
  std::unordered_map<std::string_view, int> numbers_;
};

// A host's thread, or a device's stream.
struct Lane {
  std::string process;
  std::string name;
  std::deque<Span> spans;  // Events come in any order. A deque grows without a second copy.
};

struct Step {
  Interval interval;
  TokenCounts tokens;  // Only nmt's own timeline counts them.
};

struct Events {
  Names names;
  std::deque<Lane> lanes;
  std::map<std::int64_t, Step> steps;
  std::string device;  // This names the device of the first work, if the trace does.
  std::optional<int> rank;
  bool is_timeline = false;  // -profiler_trace or the profiler's library wrote it.
};

}  // namespace nmt::trace

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "nmt/profile/record.h"

namespace nmt {

enum class Bound : std::uint8_t { compute, memory, latency, link };

[[nodiscard]] std::string_view name_of(Bound bound);

// The least time that some work could take on a device, and which of the device's limits sets it.
struct Roof {
  Bound bound = Bound::compute;
  double seconds = 0;
};

// A limit that was not measured sets nothing.
[[nodiscard]] Roof roof_of(const profiler::Work& work, const Hardware& hardware);
// A node's roof is the sum of its innermost nodes' roofs, and its bound is the one with most of that. A roof is never
// above the time that was taken, since operands that stay in a cache beat the bandwidth.
[[nodiscard]] Roof roof_of(const profiler::Node& node, const Hardware& hardware);

// Whether the record has all three limits and the counts to set against them.
[[nodiscard]] bool has_roofline(const Record& record, const EpochProfile& epoch);
[[nodiscard]] bool is_innermost(const profiler::Node& node);

// Formats the device's limits, and a row for each node that has at least 1% of the main node's time.
[[nodiscard]] std::vector<std::string> roofline_table(const Record& record, const EpochProfile& epoch, int depth);
[[nodiscard]] std::string describe_limits(const Hardware& hardware);

}  // namespace nmt

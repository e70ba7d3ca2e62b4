#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "nmt/profile/record.h"
#include "nmt/trace/events.h"

namespace nmt::trace {

// The steps from the first to the last, by the trace's own numbers.
struct StepRange {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

// Reads "7" or "7-9".
[[nodiscard]] std::optional<StepRange> parse_steps(std::string_view text);

// Returns a record of one epoch. If the trace has a device's work, its tree is of that, and otherwise of the host's
// time. `path` names the trace in errors.
[[nodiscard]] Record profile_of(Events events, std::optional<StepRange> steps, const std::string& path);

// Returns one record for the traces of several ranks. Throws unless each is a trace, and of a rank of its own.
[[nodiscard]] Record join_ranks(std::vector<Record> ranks);

}  // namespace nmt::trace

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "nmt/profile/record.h"

namespace nmt {

// The main node's time could as well have been anything between these multiples of itself.
struct Interval {
  double low = 1;
  double high = 1;
};

// Returns nothing for a profile that has no measure of its noise.
[[nodiscard]] std::optional<Interval> interval_of(const EpochProfile& epoch);

// Says whether a run's time differs from another's.
struct Verdict {
  enum class Kind : std::uint8_t { different, within_noise, machine_changed, unknown };

  // A run, and the time that is compared, which may be per token.
  struct Side {
    const std::string& name;
    const Record& record;
    const EpochProfile& epoch;
    double time = 0;
  };

  Kind kind = Kind::unknown;
  std::string text;
};

[[nodiscard]] Verdict judge(const Verdict::Side& first, const Verdict::Side& other);
[[nodiscard]] std::string_view name_of(Verdict::Kind kind);

}  // namespace nmt

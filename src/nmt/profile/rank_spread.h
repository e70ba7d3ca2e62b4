#pragma once

#include "nmt/base/ranks.h"
#include "nmt/profile/record.h"

namespace nmt {

// Returns the first rank's profile, with the mean of all their trees and the spread of its upper nodes.
[[nodiscard]] EpochProfile merge_ranks(const std::vector<EpochProfile>& all);
// Does that with the ranks of a run, and works out the bytes of one of the epoch's `updates`.
[[nodiscard]] EpochProfile merge_ranks(const EpochProfile& own, std::int64_t updates, Ranks& ranks);

// Returns the table of the ranks' spread, which is empty for one process.
[[nodiscard]] std::vector<std::vector<std::string>> rank_rows(const EpochProfile& epoch);

}  // namespace nmt

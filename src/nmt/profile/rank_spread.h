#pragma once

#include "nmt/profile/record.h"

namespace nmt {

// Serialises a profile as a message to the other ranks.
[[nodiscard]] std::string pack_profile(const EpochProfile& epoch);

// Returns the first rank's profile, with the mean of all their trees and the spread of its upper nodes.
[[nodiscard]] EpochProfile merge_ranks(const std::vector<std::string>& packed);
[[nodiscard]] EpochProfile merge_ranks(const std::vector<EpochProfile>& all);

// Returns the table of the ranks' spread, which is empty for one process.
[[nodiscard]] std::vector<std::vector<std::string>> rank_rows(const EpochProfile& epoch);

}  // namespace nmt

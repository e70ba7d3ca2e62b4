#pragma once

#include "nmt/profile/record.h"
#include "nmt/train/learner.h"

// What a record needs so that an epoch on other hosts can be predicted from it.
namespace nmt {

// All ranks send to all at once, for under a second on a fast link. The result is that of the slowest.
[[nodiscard]] Link measure_link(Ranks& ranks);

[[nodiscard]] ExchangeSizes size_exchange(const Learner& learner, int sampled_words);

}  // namespace nmt

#pragma once

#include <span>
#include <string>
#include <vector>

namespace nmt {

// Returns the chrF plus the BLEU that each of a sentence's samples can expect, if the reference is one of them all. The
// best is the choice of minimum Bayes risk. The scores are those of the mean counts (DeNero et al., 2009), so the time
// is linear in the samples.
[[nodiscard]] std::vector<double> expected_scores(std::span<const std::string> samples);

}  // namespace nmt

#pragma once

#include <cstdint>
#include <vector>

#include "nmt/search/search_options.h"

// The three ways in which a step of the search chooses among the extensions of its hypotheses.
namespace nmt {

struct Candidate {
  double rank = 0;  // The rank is the log-probability after the options' normalisations.
  double log_prob = 0;
  int parent = 0;
  WordId word = kEos;
  int bank = 0;  // A bank counts the tokens of terms that the hypothesis would hold.
};

// Keeps the `width` best, best first.
void keep_best(std::vector<Candidate>& candidates, int width);

// Keeps `width` of them by dynamic beam allocation (Post and Vilar, 2018), best first. The banks share the one beam, so
// a step costs the same for any number of terms.
void allocate_beam(std::vector<Candidate>& candidates, int width);

// Draws one of the top k extensions of a single hypothesis. The draw is a function of `key`.
[[nodiscard]] Candidate draw_sample(std::vector<Candidate> candidates, const SearchOptions& options, std::uint64_t key);

}  // namespace nmt

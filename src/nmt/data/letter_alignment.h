#pragma once

#include <vector>

#include "nmt/data/batch.h"

namespace nmt {

// The first `source` tokens of an entry go with its first `target` tokens.
struct EntryCut {
  int source = 0;
  int target = 0;
};

// Aligns the entries of a word list from left to right, and returns the places inside each where it can surely be cut.
// Each source token stands for up to three target tokens, with probabilities that are learnt by EM.
[[nodiscard]] std::vector<std::vector<EntryCut>> sure_cuts(const Batch& entries);

}  // namespace nmt

#pragma once

#include <string>
#include <vector>

#include "nmt/text/vocabularies.h"

namespace nmt {

// A word that the model reads in the place of a slot, and can be trusted to copy.
struct StandIn {
  std::string source;
  WordId target = kUnknown;
};

struct StandIns {
  // A model that has learnt the marks takes those. Any other takes words that both of its vocabularies have, which are
  // mostly names, loanwords and numbers. It may have none.
  explicit StandIns(const Vocabularies& vocabularies);

  bool are_marks = false;
  std::vector<StandIn> words;  // Both lists have the best first.
  std::vector<StandIn> numbers;
};

}  // namespace nmt

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nmt/translate/beam_search.h"

namespace nmt {

// One side of an input line.
struct Sentence {
  std::string text;
  std::vector<std::string> tokens;
  std::vector<WordId> ids;
};

struct TranslatedLine {
  std::int64_t number = 0;
  Sentence source;
  Sentence reference;
  std::vector<Hypothesis> hypotheses;  // none for an empty source
  std::optional<double> gold_score;    // if there are references, and the source is not empty
};

}  // namespace nmt

#pragma once

#include <cstdint>

#include "nmt/data/corpus.h"
#include "nmt/text/subword_training.h"

namespace nmt {

struct SubwordOptions {
  SubwordTraining training;
  bool joint = true;
  int sample = 1'000'000;  // The sample's size is in sentence pairs.
};

// Returns the normalised text without its labels and placeholders, which are never cut and so get no pieces.
[[nodiscard]] std::string text_to_learn(std::string_view sentence, TextRules rules);

// Gives each side the subword model that its options name, or else one trained on the corpus, if they ask for that.
void set_up_subwords(const SubwordOptions& options, const CorpusOptions& sides, std::uint64_t seed, int threads,
                     PairReader& pairs, Vocabularies& vocabularies, Log& log);

}  // namespace nmt

#pragma once

#include "nmt/checkpoint/checkpoint.h"
#include "nmt/config/train_options.h"

// -update_vocab gives a trained model the vocabularies of a new corpus.
namespace nmt {

// Does for such a run what prepare_vocabularies does for a new one. A merge starts from the old words and pieces.
[[nodiscard]] EncodingPlan prepare_updated_vocabularies(const TrainOptions& options, const Vocabularies& old,
                                                        PairReader& pairs, Vocabularies& vocabularies, Log& log);

// Loads the checkpoint into a model of other vocabularies. Each word that it knows keeps its rows, and a new word
// starts as the mean of its rarest words.
void load_with_new_vocabularies(const Checkpoint& checkpoint, int member, Model& model, Log& log);

}  // namespace nmt

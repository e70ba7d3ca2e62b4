#pragma once

#include "nmt/config/train_options.h"

namespace nmt {

// Throws if a required option is missing, two contradict each other, or one was given that could have no effect.
void check_options(const TrainOptions& options, OptionTable& table, bool validates);

// Throws unless -corpus_weights and -valid_names have one entry for each file.
void check_file_lists(const TrainOptions& options, const OptionTable& table);

// Checks the options of the text and of the model that depend on the corpus's word features.
void check_feature_options(const TrainOptions& options, const Vocabularies& vocabularies, Log& log);

}  // namespace nmt

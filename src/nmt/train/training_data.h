#pragma once

#include <optional>

#include "nmt/data/batching.h"
#include "nmt/train/encoded_corpus.h"

namespace nmt {

struct TrainingData {
  Vocabularies vocabularies;
  Batches train;
  std::optional<Batches> valid;
  Texts set_names;  // If there are names, each file of the validation set has one, and is also scored on its own.
};

// With `sets`, the corpus has so many files, which are kept apart.
[[nodiscard]] Batches validation_batches(Corpus corpus, const TrainOptions& options, std::size_t sets);

// Augments, tags and mixes the pairs as the options and their seed say.
[[nodiscard]] TrainingData make_batches(const TrainOptions& options, const EncodedCorpus& corpus, Log& log);

// Reads a job's corpus for a plan or a measurement. Monolingual text is left out, since it has yet to be translated.
[[nodiscard]] TrainingData read_training_data(const TrainingJob& job, Log& log);

}  // namespace nmt

#pragma once

#include <optional>

#include "nmt/config/option_resolution.h"
#include "nmt/data/batching.h"

namespace nmt {

struct TrainingData {
  Vocabularies vocabularies;
  Batches train;
  std::optional<Batches> valid;
};

[[nodiscard]] Batches validation_batches(Corpus corpus, const TrainOptions& options);

// From text, it makes the vocabularies and subword models as the options say, unless a checkpoint gives them.
[[nodiscard]] TrainingData read_training_data(const TrainingJob& job, Log& log);

}  // namespace nmt

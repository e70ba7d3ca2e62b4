#pragma once

#include <optional>

#include "nmt/data/batching.h"
#include "nmt/train/train_options.h"

namespace nmt {

struct TrainingData {
  Vocabularies vocabularies;
  Batches train;
  std::optional<Batches> valid;
};

// Makes the vocabularies and subword models as the options say, unless a checkpoint's are `given`.
[[nodiscard]] TrainingData read_training_data(const TrainOptions& options, const Vocabularies* given, Log& log);

}  // namespace nmt

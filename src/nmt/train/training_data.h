#pragma once

#include <optional>

#include "nmt/data/batching.h"
#include "nmt/train/train_options.h"

namespace nmt {

class Checkpoint;
class DataFile;

struct TrainingData {
  Vocabularies vocabularies;
  Batches train;
  std::optional<Batches> valid;
};

// Where a run starts from, besides its options. Either may be null.
struct RunInputs {
  const Checkpoint* start = nullptr;
  const DataFile* data = nullptr;
};

// From text, it makes the vocabularies and subword models as the options say, unless a checkpoint gives them.
[[nodiscard]] TrainingData read_training_data(const TrainOptions& options, RunInputs inputs, Log& log);

}  // namespace nmt

#pragma once

#include <optional>

#include "nmt/data/batching.h"
#include "nmt/model/network.h"
#include "nmt/train/optimizer.h"
#include "nmt/train/train_options.h"

namespace nmt {

struct TrainingData {
  Batches train;
  std::optional<Batches> valid;
};

// A model with all that an update needs: gradients, a network with room for every batch, and the optimiser.
class Learner {
 public:
  Learner(const TrainOptions& options, const TrainingData& data, Model& model, profiler::Profiler* profiler);

  // Trains on one of the training batches, and returns it. `step` picks the dropout masks.
  Batch update(int batch_index, std::int64_t step, double learning_rate);
  // The passes without an update, whose loss is dropped: for code and memory that load on first use.
  void rehearse(int batch_index);

  [[nodiscard]] Model& model() const { return model_; }
  [[nodiscard]] Network& network() { return network_; }
  [[nodiscard]] const Optimizer& optimizer() const { return optimizer_; }

 private:
  const TrainOptions& options_;
  const TrainingData& data_;
  Model& model_;
  profiler::Profiler* profiler_;
  Network network_;
  Optimizer optimizer_;
};

}  // namespace nmt

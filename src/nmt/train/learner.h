#pragma once

#include <optional>

#include "nmt/model/network.h"
#include "nmt/optimizer/optimizer.h"
#include "nmt/optimizer/weight_ema.h"
#include "nmt/parallel/gradient_reducer.h"
#include "nmt/train/training_data.h"

namespace nmt {

// A model with all that an update needs: gradients, a network with room for every batch, and the optimiser.
class Learner {
 public:
  Learner(const TrainOptions& options, const TrainingData& data, Model& model, Ranks& ranks,
          profiler::Profiler* profiler);

  // Trains on one group of the training batches, which the ranks divide, and returns its sentences. `step` counts the
  // updates before it.
  int update(int group, std::int64_t step, double learning_rate);
  // Both run work that changes nothing, so that a device loads its code and builds its graphs. The first runs one
  // group's passes. The second covers every shape in an epoch, and the update, and returns how many batches it took.
  void warm_up(int group);
  int warm_up();

  [[nodiscard]] Model& model() const { return model_; }
  [[nodiscard]] const Batches& batches() const { return data_.train; }
  // Returns null if profiling is off.
  [[nodiscard]] profiler::Profiler* profiler() const { return profiler_; }
  [[nodiscard]] Ranks& ranks() const { return ranks_; }
  [[nodiscard]] Network& network() { return network_; }
  [[nodiscard]] const Network& network() const { return network_; }
  [[nodiscard]] Optimizer& optimizer() { return optimizer_; }
  [[nodiscard]] std::optional<WeightEma>& ema() { return ema_; }
  // Returns the matrices that a checkpoint holds besides the model's, or in their place.
  [[nodiscard]] std::vector<StoredMatrix> stored() const;

 private:
  int accumulate(int group, std::int64_t step);

  const TrainOptions& options_;
  const TrainingData& data_;
  Model& model_;
  Ranks& ranks_;
  profiler::Profiler* profiler_;
  Network network_;
  Optimizer optimizer_;
  std::optional<WeightEma> ema_;
  std::optional<WordSampler> sampler_;
  std::optional<GradientReducer> reducer_;
};

}  // namespace nmt

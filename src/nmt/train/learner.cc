#include "nmt/train/learner.h"

namespace nmt {
namespace {

Network plan_network(Model& model, const TrainingData& data, profiler::Profiler* profiler) {
  Capacity capacity;
  const auto include = [&](const Batches& batches) {
    for (int i = 0; i < batches.size(); ++i) capacity.include(model.backend(), batches[i]);
  };
  include(data.train);
  model.allocate_gradients(std::max(capacity.source.rows, capacity.target.rows));
  if (data.valid) include(*data.valid);
  return {model, capacity, kernels::Purpose::training, profiler};
}

}  // namespace

Learner::Learner(const TrainOptions& options, const TrainingData& data, Model& model, profiler::Profiler* profiler)
    : options_(options),
      data_(data),
      model_(model),
      profiler_(profiler),
      network_(plan_network(model, data, profiler)),
      optimizer_(model, options.optim, options.max_grad_norm) {}

Batch Learner::update(int batch_index, std::int64_t step, double learning_rate) {
  Batch batch;
  {
    const profiler::Scope scope(profiler_, "batching");
    batch = data_.train[batch_index];
  }
  const DropoutDraw dropout{options_.model.dropout, static_cast<std::uint64_t>(options_.seed), step};
  network_.train(batch, dropout, options_.label_smoothing, Write::overwrite);
  const profiler::Scope scope(profiler_, "optimizer");
  const double bytes = optimizer_.step(learning_rate, static_cast<int>(batch.size()));
  if (profiler_ != nullptr) profiler_->count({.bytes = bytes});
  return batch;
}

void Learner::rehearse(int batch_index) {
  network_.train(data_.train[batch_index], {options_.model.dropout}, options_.label_smoothing, Write::overwrite);
  model_.backend().take_loss();
}

}  // namespace nmt

#include "nmt/parallel/gradient_reducer.h"

#include <deque>

namespace nmt {
namespace {

class HostAllReduce final : public kernels::AllReduce {
 public:
  explicit HostAllReduce(Ranks& ranks) : ranks_(ranks) {}
  ~HostAllReduce() override { ranks_.abandon_all_reduces(); }

  void start(const std::vector<Matrix>& matrices) override {
    for (const Matrix& matrix : matrices) ranks_.start_all_reduce({matrix.row(0), kernels::values_spanned(matrix)});
  }
  void finish() override {}  // The ranks' next all-gather waits for the all-reduces.

 private:
  Ranks& ranks_;
};

// Serves a device that has no library for the job. The gradients travel through the host, which waits for each stage.
class StagedAllReduce final : public kernels::AllReduce {
 public:
  StagedAllReduce(kernels::Backend& backend, Ranks& ranks) : backend_(backend), ranks_(ranks) {}
  ~StagedAllReduce() override { ranks_.abandon_all_reduces(); }

  void start(const std::vector<Matrix>& matrices) override {
    for (const Matrix& matrix : matrices)
      ranks_.start_all_reduce(staged_.emplace_back(matrix, to_host(backend_, matrix)).second);
  }

  // The ranks have met in a barrier by now, which has waited for the all-reduces.
  void finish() override {
    for (const auto& [matrix, values] : std::exchange(staged_, {})) backend_.upload(values.data(), matrix);
  }

 private:
  kernels::Backend& backend_;
  Ranks& ranks_;
  std::deque<std::pair<Matrix, std::vector<float>>> staged_;
};

}  // namespace

GradientReducer::GradientReducer(Model& model, Ranks& ranks, profiler::Profiler* profiler)
    : model_(model),
      ranks_(ranks),
      profiler_(profiler),
      all_reduce_(
          model.backend().open_all_reduce({ranks.rank(), ranks.size(), ranks.timeout_seconds(),
                                           [&](const std::string& message) { return ranks.broadcast(message); }})) {
  if (!all_reduce_ && model.backend().traits().has_own_memory)
    all_reduce_ = std::make_unique<StagedAllReduce>(model.backend(), ranks);
  if (!all_reduce_) all_reduce_ = std::make_unique<HostAllReduce>(ranks);
  for (const Parameter& parameter : model.parameters().all) {
    if (!parameter.frozen() && !parameter.shard)
      stages_.at(static_cast<std::size_t>(parameter.stage)).push_back(&parameter);
  }
}

void GradientReducer::choose_rows(const std::vector<Batch>& batches) {
  const auto choose = [](Parameter& table, const std::vector<WordId>& words) {
    if (table.group == OptimizerGroup::embedding && !table.shard) table.used.set(words);
  };
  const std::array inputs{&model_.parameters().encoder.input, &model_.parameters().decoder.input};
  choose(*inputs[0]->words, words_of(batches, &Example::source, {}));
  choose(*inputs[1]->words, words_of(batches, &Example::target, {kBos}));
  for (const int side : {0, 1}) {
    const auto features = static_cast<int>(inputs[side]->features.size());
    for (int feature = 0; feature < features; ++feature)
      choose(*inputs[side]->features[feature], labels_of(batches, side, feature, features, {kBos, kEos}));
  }
}

void GradientReducer::start(Stage stage) {
  std::vector<Matrix> gradients;
  for (const Parameter* parameter : stages_.at(static_cast<std::size_t>(stage)))
    gradients.push_back(parameter->used_gradient());
  if (!gradients.empty()) all_reduce_->start(gradients);
}

void GradientReducer::zero_gradients() {
  for (const auto& stage : stages_) {
    for (const Parameter* parameter : stage) model_.backend().zero(parameter->used_gradient());
  }
}

void GradientReducer::finish() {
  ranks_.barrier(profiler_);
  double values = 0;
  for (const auto& stage : stages_) {
    for (const Parameter* parameter : stage)
      values += static_cast<double>(kernels::values_spanned(parameter->used_gradient()));
  }
  const profiler::Scope scope(profiler_, kCommunication,
                              {.bytes = all_reduce_bytes(values * sizeof(float), ranks_.size())});
  all_reduce_->finish();
}

}  // namespace nmt

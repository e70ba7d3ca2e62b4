#include "nmt/parallel/gradient_exchange.h"

namespace nmt {
namespace {

class HostSums final : public kernels::RankSums {
 public:
  explicit HostSums(Ranks& ranks) : ranks_(ranks) {}
  ~HostSums() override { ranks_.abandon_sums(); }

  void start(const std::vector<Matrix>& matrices) override {
    for (const Matrix& matrix : matrices) ranks_.start_sum({matrix.row(0), kernels::values_spanned(matrix)});
  }
  void finish() override {}  // the ranks' meeting has waited for them

 private:
  Ranks& ranks_;
};

Stage stage_of(const Parameter& parameter) {
  if (parameter.name.starts_with("generator.")) return Stage::generator;
  return parameter.name.starts_with("encoder.") ? Stage::encoder : Stage::decoder;
}

}  // namespace

GradientExchange::GradientExchange(Model& model, Ranks& ranks, profiler::Profiler* profiler)
    : model_(model),
      ranks_(ranks),
      profiler_(profiler),
      sums_(
          model.backend().join_ranks({ranks.rank(), ranks.size(), ranks.timeout_seconds(),
                                      [&](const std::string& message) { return ranks.gather(message, nullptr)[0]; }})) {
  if (!sums_) sums_ = std::make_unique<HostSums>(ranks);
  for (const Parameter& parameter : model.weights().all) {
    if (!parameter.fixed) stages_.at(static_cast<std::size_t>(stage_of(parameter))).push_back(&parameter);
  }
}

void GradientExchange::choose_rows(const std::vector<Batch>& batches) {
  const auto choose = [](Parameter& table, const std::vector<WordId>& words) {
    if (table.kind == Parameter::Kind::embedding && !table.fixed) table.used.set(words);
  };
  choose(*model_.weights().source_embedding, words_of(batches, &Example::source, {}));
  choose(*model_.weights().target_embedding, words_of(batches, &Example::target, {kBegin}));
}

void GradientExchange::start(Stage stage) {
  std::vector<Matrix> gradients;
  for (const Parameter* parameter : stages_.at(static_cast<std::size_t>(stage)))
    gradients.push_back(parameter->used_gradient());
  sums_->start(gradients);
}

void GradientExchange::start_with_zeros() {
  for (const Stage stage : {Stage::generator, Stage::decoder, Stage::encoder}) {
    for (const Parameter* parameter : stages_.at(static_cast<std::size_t>(stage)))
      model_.backend().zero(parameter->used_gradient());
    start(stage);
  }
}

void GradientExchange::finish() {
  ranks_.meet(profiler_);
  double values = 0;
  for (const auto& stage : stages_) {
    for (const Parameter* parameter : stage)
      values += static_cast<double>(kernels::values_spanned(parameter->used_gradient()));
  }
  const profiler::Scope scope(profiler_, kCommunication, {.bytes = values * sizeof(float)});
  sums_->finish();
}

}  // namespace nmt

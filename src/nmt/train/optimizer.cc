#include "nmt/train/optimizer.h"

namespace nmt {

Optimizer::Optimizer(Model& model, kernels::UpdateMethod method, double max_norm)
    : memory_(model.backend()), method_(method), max_norm_(max_norm) {
  for (const Parameter& parameter : model.weights().all) {
    Entry& entry = entries_.emplace_back(Entry{&parameter, {.value = parameter.value, .gradient = parameter.gradient}});
    if (parameter.kind == Parameter::Kind::embedding) entry.rows = memory_.indices(parameter.rows);
    if (method != kernels::UpdateMethod::adam) continue;
    const auto moment = [&](const std::string& kind) {
      const kernels::Matrix matrix = memory_.matrix(parameter.rows, parameter.cols);
      model.backend().zero(matrix);
      moments_.push_back({"optimizer." + kind + "." + parameter.name, parameter.shape(), matrix});
      return matrix;
    };
    entry.update.mean = moment("exp_avg");
    entry.update.variance = moment("exp_avg_sq");
  }
}

double Optimizer::step(double learning_rate, int sentences) {
  std::vector<kernels::ParameterUpdate> updates;
  for (Entry& entry : entries_) {
    kernels::ParameterUpdate& update = updates.emplace_back(entry.update);
    if (entry.parameter->kind != Parameter::Kind::embedding) continue;
    const UsedRows& used = entry.parameter->used;
    update.gradient = update.gradient.top(static_cast<int>(used.value_rows.size()));
    if (method_ == kernels::UpdateMethod::adam) {
      update.gradient_rows = entry.rows.upload(used.gradient_rows);
    } else {
      update.value_rows = entry.rows.upload(used.value_rows);
    }
  }
  memory_.backend().update(
      updates,
      {.method = method_, .learning_rate = learning_rate, .gradient_scale = 1.0 / sentences, .max_norm = max_norm_});

  // Gradients are read for their norm and again to apply them. All else is read and written.
  double values = 0;
  for (const kernels::ParameterUpdate& update : updates) {
    const std::size_t moved = update.mean.present() ? 3 * update.value.size() : update.gradient.size();
    values += 2 * static_cast<double>(update.gradient.size() + moved);
  }
  return values * sizeof(float);
}

}  // namespace nmt

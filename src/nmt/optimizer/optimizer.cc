#include "nmt/optimizer/optimizer.h"

#include <cmath>

namespace nmt {

Optimizer::Optimizer(Model& model, kernels::UpdateMethod method, double max_norm, kernels::AdamOptions adam)
    : memory_(model.backend()), split_(model.split()), method_(method), max_norm_(max_norm), adam_(adam) {
  for (const Parameter& parameter : model.parameters().all) {
    if (parameter.frozen()) continue;
    Entry& entry = entries_.emplace_back(Entry{&parameter,
                                               {.value = parameter.value(),
                                                .gradient = parameter.gradient,
                                                .decays = !parameter.is_vector(),
                                                .weight = &parameter.weight}});
    if (parameter.sparse()) entry.rows = memory_.indices(parameter.by_word(parameter.value()).rows);
    const auto moment = [&](const std::string& kind) {
      const kernels::Matrix matrix = memory_.matrix(parameter.rows(), parameter.cols());
      model.backend().zero(matrix);
      moments_.push_back(StoredMatrix::like(parameter, "optimizer." + kind + "." + parameter.name, matrix));
      return matrix;
    };
    // The moments are stored under PyTorch's names.
    if (method == kernels::UpdateMethod::adagrad) {
      entry.update.variance = moment("sum");
    } else if (method != kernels::UpdateMethod::sgd) {
      entry.update.mean = moment(method == kernels::UpdateMethod::adam ? "exp_avg" : "acc_delta");
      entry.update.variance = moment(method == kernels::UpdateMethod::adam ? "exp_avg_sq" : "square_avg");
    }
  }
}

void Optimizer::restart() {
  kernels::Backend& backend = memory_.backend();
  for (const StoredMatrix& moment : moments_) backend.zero(moment.matrix);
  kernels::UpdateCounters counters = backend.update_counters();
  counters.applied = 0;  // Adam's bias correction counts from here.
  backend.set_update_counters(counters);
}

// The back end launches the same kernels for an update that it skips, and it skips one whose norm is not finite.
void Optimizer::warm_up() {
  kernels::Backend& backend = memory_.backend();
  const kernels::UpdateCounters counters = backend.update_counters();
  const kernels::Matrix any = entries_.at(0).update.gradient;
  backend.update({{.value = any.top(0), .gradient = any.top(0)}}, {.method = method_, .gradient_scale = NAN});
  backend.set_update_counters(counters);
}

double Optimizer::squared_norm_over_ranks(const std::vector<kernels::ParameterUpdate>& updates) const {
  std::vector<kernels::ParameterUpdate> own;
  for (std::size_t i = 0; i < updates.size(); ++i) {
    if (entries_[i].parameter->shard || split_->is_root()) own.push_back(updates[i]);
  }
  return split_->sum(memory_.backend().squared_norm(own));
}

Work Optimizer::step(double learning_rate, int sentences) {
  std::vector<kernels::ParameterUpdate> updates;
  for (Entry& entry : entries_) {
    kernels::ParameterUpdate& update = updates.emplace_back(entry.update);
    const Parameter& parameter = *entry.parameter;
    if (!parameter.sparse()) continue;
    const UsedRows& used = parameter.used;
    update = {.value = parameter.by_word(update.value),
              .gradient = parameter.used_gradient(),
              .mean = parameter.by_word(update.mean),
              .variance = parameter.by_word(update.variance),
              .lazy = parameter.group == OptimizerGroup::output,
              .decays = update.decays,
              .weight = &parameter.weight};
    if (method_ != kernels::UpdateMethod::sgd) {
      update.gradient_rows = entry.rows.upload(used.gradient_rows);
    } else {
      update.value_rows = entry.rows.upload(used.value_rows);
    }
  }
  memory_.backend().update(updates, {.method = method_,
                                     .learning_rate = learning_rate,
                                     .gradient_scale = 1.0 / sentences,
                                     .max_norm = max_norm_,
                                     .adam = adam_,
                                     .knows_norm = split_ != nullptr,
                                     .squared_norm = split_ != nullptr ? squared_norm_over_ranks(updates) : 0});

  // Gradients are read for their norm and again to apply them. All else is read and written.
  double values = 0;
  for (const kernels::ParameterUpdate& update : updates) {
    const std::size_t touched = (update.mean.present() && !update.lazy ? update.value : update.gradient).size();
    const std::size_t moved = touched * (update.mean.present() ? 3 : update.variance.present() ? 2 : 1);
    values += 2 * static_cast<double>(update.gradient.size() + moved);
  }
  return traffic(values, 2);
}

}  // namespace nmt

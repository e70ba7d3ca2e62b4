#include "nmt/optimizer/weight_ema.h"

namespace nmt {

WeightEma::WeightEma(Model& model, double weight) : memory_(model.backend()), weight_(weight) {
  for (const Parameter& parameter : model.parameters().all) {
    if (parameter.frozen()) continue;
    entries_.push_back({&parameter, memory_.matrix(parameter.rows(), parameter.cols())});
    model.backend().copy(parameter.value(), entries_.back().average, kernels::Write::overwrite);
  }
}

Work WeightEma::update(std::int64_t done) {
  // At first the newest weights count for more, or the random initial weights would linger.
  const double weight = std::max(weight_, 9 / (10 + static_cast<double>(done)));
  Work work;
  for (const auto& [parameter, average] : entries_) {
    memory_.backend().lerp(parameter->value(), weight, average);
    work += traffic(3 * static_cast<double>(average.size()));
  }
  return work;
}

void WeightEma::warm_up() {
  const kernels::Matrix average = entries_.at(0).average;
  memory_.backend().lerp(average, 0, average);
}

// The values go through the host, so that the swap needs no third copy on the device.
void WeightEma::swap() {
  kernels::Backend& backend = memory_.backend();
  for (const Entry& entry : entries_) {
    for_each_slice(entry.parameter->value(), [&](kernels::Matrix weights, int first_row) {
      const kernels::Matrix average = entry.average.row_range(first_row, weights.rows);
      const std::vector<float> averaged = to_host(backend, average);
      backend.copy(weights, average, kernels::Write::overwrite);
      backend.upload(averaged.data(), weights);
    });
    entry.parameter->weight.values_changed();
  }
}

std::vector<StoredMatrix> WeightEma::stored() const {
  std::vector<StoredMatrix> matrices;
  for (const auto& [parameter, average] : entries_) {
    matrices.push_back(StoredMatrix::like(*parameter, parameter->name, average));
    matrices.push_back(StoredMatrix::like(*parameter, "optimizer.weight." + parameter->name, parameter->value()));
  }
  return matrices;
}

}  // namespace nmt

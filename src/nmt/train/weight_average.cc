#include "nmt/train/weight_average.h"

namespace nmt {

WeightAverage::WeightAverage(Model& model, double share) : memory_(model.backend()), share_(share) {
  for (const Parameter& parameter : model.weights().all) {
    if (parameter.fixed) continue;
    entries_.push_back({&parameter, memory_.matrix(parameter.rows, parameter.cols)});
    model.backend().copy(parameter.value, entries_.back().average, kernels::Write::overwrite);
  }
}

double WeightAverage::update(std::int64_t done) {
  // At first the share is larger, or the random initial weights would linger.
  const double share = std::max(share_, 9 / (10 + static_cast<double>(done)));
  double bytes = 0;
  for (const auto& [parameter, average] : entries_) {
    memory_.backend().blend(parameter->value, share, average);
    bytes += 3.0 * sizeof(float) * static_cast<double>(average.size());
  }
  return bytes;
}

void WeightAverage::warm_up() {
  const kernels::Matrix average = entries_.at(0).average;
  memory_.backend().blend(average, 0, average);
}

// Through the host, since a back end keeps its copies of weights current only across `upload` and `update`.
void WeightAverage::swap() {
  kernels::Backend& backend = memory_.backend();
  for (const Entry& entry : entries_) {
    for_each_slice(entry.parameter->value, [&](kernels::Matrix weights, int first_row) {
      const kernels::Matrix average = entry.average.row_range(first_row, weights.rows);
      const std::vector<float> averaged = to_host(backend, average);
      backend.copy(weights, average, kernels::Write::overwrite);
      backend.upload(averaged.data(), weights);
    });
  }
}

std::vector<StoredMatrix> WeightAverage::stored() const {
  std::vector<StoredMatrix> matrices;
  for (const auto& [parameter, average] : entries_) {
    matrices.push_back({parameter->name, parameter->shape(), average});
    matrices.push_back({"optimizer.weight." + parameter->name, parameter->shape(), parameter->value});
  }
  return matrices;
}

}  // namespace nmt

#pragma once

#include <vector>

#include "nmt/checkpoint/checkpoint.h"
#include "nmt/model/model.h"

namespace nmt {

// An exponential moving average (EMA) of a model's weights, which starts from their current values.
class WeightEma {
 public:
  // Each update computes ema = (1 - weight) * ema + weight * weights.
  WeightEma(Model& model, double weight);

  // Takes in the update that follows `done` others.
  Work update(std::int64_t done);
  // Has the device load the code of `update`, and changes nothing.
  void warm_up();
  // Trades values with the model, which so computes with the EMA until the next call.
  void swap();

  // The EMA is stored under the weights' own names, so that it is what translates.
  [[nodiscard]] std::vector<StoredMatrix> stored() const;

 private:
  struct Entry {
    const Parameter* parameter = nullptr;
    kernels::Matrix average;
  };

  kernels::Workspace memory_;
  double weight_;
  std::vector<Entry> entries_;
};

}  // namespace nmt

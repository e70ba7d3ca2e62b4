#pragma once

#include <vector>

#include "nmt/checkpoint/checkpoint.h"
#include "nmt/model/model.h"

namespace nmt {

// A moving average of a model's weights, which starts from their current values.
class WeightEma {
 public:
  // Each update gives the newest weights `weight` of the average.
  WeightEma(Model& model, double weight);

  // After `done` updates before this one. Returns the bytes that it reads and writes.
  double update(std::int64_t done);
  // Has the device load the code of `update`, and changes nothing.
  void warm_up();
  // Trades values with the model, which so computes with the average until the next call.
  void swap();

  // The average goes under the weights' own names, so that it is what translates.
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

#pragma once

#include <vector>

#include "kernels/workspace.h"
#include "nmt/checkpoint/checkpoint.h"
#include "nmt/model/model.h"

namespace nmt {

// Counts the matrices that the method keeps for each parameter.
constexpr int moment_count(kernels::UpdateMethod method) {
  return method == kernels::UpdateMethod::sgd ? 0 : method == kernels::UpdateMethod::adagrad ? 1 : 2;
}

// Applies a model's gradients to its weights, and holds the moments that its method needs for that.
class Optimizer {
 public:
  // The model must have its gradients. A `max_norm` of 0 does not clip.
  Optimizer(Model& model, kernels::UpdateMethod method, double max_norm, kernels::AdamOptions adam = {});

  // `sentences` is how many the gradients are a sum over.
  Work step(double learning_rate, int sentences);

  // Has the device load the update's code, and changes nothing.
  void warm_up();

  // Forgets the moments.
  void restart();

  // A checkpoint must hold these for the optimiser to go on.
  [[nodiscard]] const std::vector<StoredMatrix>& moments() const { return moments_; }

 private:
  struct Entry {
    const Parameter* parameter = nullptr;
    kernels::ParameterUpdate update;
    kernels::IndexBuffer rows;  // Only a sparse gradient uses them.
  };

  // Every rank of a split model gets the same bits, so that all clip or skip alike.
  [[nodiscard]] double squared_norm_over_ranks(const std::vector<kernels::ParameterUpdate>& updates) const;

  kernels::Workspace memory_;
  Ranks* split_;
  kernels::UpdateMethod method_;
  double max_norm_;
  kernels::AdamOptions adam_;
  std::vector<Entry> entries_;
  std::vector<StoredMatrix> moments_;
};

}  // namespace nmt

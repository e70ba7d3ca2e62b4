#pragma once

#include <array>

#include "nmt/model/network.h"
#include "nmt/parallel/ranks.h"

namespace nmt {

// All-reduces a model's gradients, each stage's while the backward pass goes on.
class GradientReducer {
 public:
  GradientReducer(Model& model, Ranks& ranks, profiler::Profiler* profiler);

  // Gives the embeddings' gradients the same rows on every rank: those of the words in all the update's batches.
  void choose_rows(const std::vector<Batch>& batches);
  // Call it once for each stage, in order.
  void start(Stage stage);
  // A rank that has no batch in this update calls this in place of `start`.
  void start_with_zeros();
  void finish();

 private:
  Model& model_;
  Ranks& ranks_;
  profiler::Profiler* profiler_;
  std::unique_ptr<kernels::AllReduce> all_reduce_;
  std::array<std::vector<const Parameter*>, 3> stages_;
};

}  // namespace nmt

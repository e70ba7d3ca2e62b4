#pragma once

#include <array>

#include "nmt/base/ranks.h"
#include "nmt/model/network.h"

namespace nmt {

// All-reduces a model's gradients, each stage's while the backward pass goes on. A split model's shards are left out.
class GradientReducer {
 public:
  GradientReducer(Model& model, Ranks& ranks, profiler::Profiler* profiler);

  // Gives the embeddings' gradients the same rows on every rank: those of the words in all the update's batches.
  void choose_rows(const std::vector<Batch>& batches);
  // A rank that has no batch in this update calls this next.
  void zero_gradients();
  // Call it once for each stage, in order.
  void start(Stage stage);
  void finish();

 private:
  Model& model_;
  Ranks& ranks_;
  profiler::Profiler* profiler_;
  std::unique_ptr<kernels::AllReduce> all_reduce_;
  std::array<std::vector<const Parameter*>, 3> stages_;
};

}  // namespace nmt

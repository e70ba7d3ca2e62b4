#pragma once

#include "nmt/model/network.h"
#include "nmt/optimizer/optimizer.h"

namespace nmt {

struct SyntheticShape {
  int layers = 0;
  int units = 0;
  int vector_size = 0;
  int words = 0;  // Each side has this many.
  int sentences = 0;
  int length = 0;  // The sources have this length, and the targets vary around it.
  kernels::UpdateMethod method = kernels::UpdateMethod::sgd;
  bool sparse_gradient = false;

  [[nodiscard]] ModelOptions model() const {
    return {.layers = layers, .rnn_size = units, .word_vec_size = vector_size};
  }
  [[nodiscard]] double parameters() const;
};

// The real model and optimiser, on one batch of random words.
class SyntheticRun {
 public:
  SyntheticRun(const SyntheticShape& shape, kernels::Backend& backend, profiler::Profiler& profiler);

  // Makes one update in a scope `train`, and waits for it. Its rate is 0, so every update does the same work.
  void update();

 private:
  std::vector<WordId> words_;
  Batch batch_;
  bool sparse_gradient_;
  profiler::Profiler& profiler_;
  Model model_;
  Network network_;
  Optimizer optimizer_;
};

}  // namespace nmt

#pragma once

#include "nmt/model/execution_context.h"
#include "nmt/model/parameter.h"
#include "nmt/model/word_sampler.h"

namespace nmt {

// Holds the generator's weights for a sample of the words. A word that stands for m words has log m added to its bias,
// and gets m / V of the label smoothing.
class SampledSoftmax {
 public:
  SampledSoftmax(const ExecutionContext& context, Parameter& weight, Parameter& bias, int max_rows);

  // Call it once for each update, since the copies follow neither the sample nor the weights.
  void gather(const WordSample& sample);
  // Points the loss at the sampled rows. The caller remaps the target ids.
  void narrow(kernels::GeneratorLoss& loss) const;

 private:
  ExecutionContext context_;
  Parameter& all_weights_;
  Parameter& all_biases_;
  Matrix gathered_;           // [most words, H]
  kernels::Weight weight_;    // The handle is bound to the rows of the current sample.
  Matrix bias_;               // [1, most words]
  Matrix smoothing_weights_;  // [1, most words]
  Matrix corrections_;        // [V + 1, 2] row m holds log m and m / V, so that a step uploads only indices
  IndexBuffer words_;
  IndexBuffer word_weights_;
};

}  // namespace nmt

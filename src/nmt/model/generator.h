#pragma once

#include <optional>
#include <stdexcept>
#include <vector>

#include "nmt/model/parameter.h"
#include "nmt/model/sampled_softmax.h"
#include "nmt/model/sequence_batch.h"

namespace nmt {

// Counts the work of the loss on so many real tokens, for the profiler.
void count_generator_work(const ExecutionContext& context, const kernels::GeneratorLoss& loss, double tokens);

// The softmax over the target's words or one feature's labels, with its loss. The words' is the largest GEMM by far, so
// the real rows of a padded layout are first packed together.
class Generator {
 public:
  // Packed rows are rounded up to this, which is a GEMM's tile and keeps the number of shapes small.
  static constexpr int kRowMultiple = 128;

  struct Parameters {
    // `tied` is the target embedding if that serves as the weight too, and otherwise null.
    Parameters(const ParameterList::Module& module, int words, int units, OptimizerGroup group, Parameter* tied)
        : weight(tied != nullptr ? tied : module.declare("weight", {words, units}, group)),
          bias(module.declare("bias", {words}, group)) {}

    Parameter* weight;
    Parameter* bias;
  };

  Generator(const ExecutionContext& context, const SequenceBatch& sequences, const Parameters& parameters);

  // Under a sampled softmax, call this before each update. Scores stay exact.
  void sample_words(const WordSample& sample) {
    if (!sampled_) throw std::logic_error("the model was not made for a sampled softmax");
    sampled_->gather(sample);
  }

  // Uploads the targets, for `train` or for `score` as the purpose says.
  // The targets are laid out as the rows are, with kNoIndex for padding.
  void prepare(std::vector<WordId> targets, kernels::Purpose purpose);

  // Both add the batch's loss to the back end's totals. See GeneratorLoss for the keys.
  void score(Matrix outputs);
  void train(Matrix outputs, double label_smoothing, Indices sparse_keys, Matrix output_gradient, Write write);

  // Returns the log-probability of each token of the batch that was last scored, sentence after sentence. It waits for
  // the back end.
  [[nodiscard]] std::vector<float> token_log_probs() const;

 private:
  [[nodiscard]] bool packs_rows() const { return packed_inputs_.present(); }
  // Uploads the maps between the two orders, and returns the targets in the packed one.
  [[nodiscard]] std::vector<WordId> pack(const std::vector<WordId>& targets);
  [[nodiscard]] kernels::GeneratorLoss loss_of(Matrix outputs) const;
  void run(const kernels::GeneratorLoss& loss);

  ExecutionContext context_;
  const SequenceBatch& sequences_;
  const Parameter& weight_;
  const Parameter& bias_;
  IndexBuffer targets_;
  Matrix log_probs_;  // [rows, 1]
  std::optional<SampledSoftmax> sampled_;
  Matrix packed_inputs_;     // [rows, H]; only a padded layout needs this and the members after it
  Matrix packed_gradient_;   // [rows, H]
  IndexBuffer layout_rows_;  // packed row -> row of the layout
  IndexBuffer packed_rows_;  // row of the layout -> packed row
  std::vector<std::int32_t> host_packed_rows_;
};

}  // namespace nmt

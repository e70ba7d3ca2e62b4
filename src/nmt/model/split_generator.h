#pragma once

#include <vector>

#include "nmt/model/generator.h"

namespace nmt {

// The generator of a split model. Each rank computes the logits of its own words for the tokens of all ranks, so the
// ranks exchange the decoder's outputs, each token's log(sum(exp(logit))) and the outputs' gradient, and never the
// weights' gradient. All that travels through the host. Every rank must make each call, even if it has no tokens.
class SplitGenerator {
 public:
  // One rank's tokens. The outputs and the keys have the decoder's layout, in which token i has the row `rows[i]`.
  struct Tokens {
    std::vector<std::int32_t> rows;
    std::vector<WordId> targets;
    Matrix outputs;
    Indices sparse_keys;
  };

  SplitGenerator(const ExecutionContext& context, Ranks& ranks, const Generator::Parameters& parameters, int max_rows);

  // Both add to the back end's totals, whose sum over the ranks is the loss of all their tokens.
  void score(const Tokens& tokens);
  void train(const Tokens& tokens, double label_smoothing, Matrix output_gradient, Write write);

 private:
  // The tokens of all ranks, in the order of those.
  struct Gathered {
    std::vector<int> counts;  // by rank
    std::vector<WordId> targets;
    std::vector<std::int32_t> sparse_keys;
    std::vector<float> values;  // [tokens, H] the outputs, which `run` replaces by this shard's part of their gradient
  };

  [[nodiscard]] Gathered gather(const Tokens& tokens);
  void run(Gathered& all, kernels::GeneratorLoss loss);
  void upload_part(const Gathered& all, int first, int count, kernels::GeneratorLoss& loss);
  void join_log_sums(Matrix log_sums);
  void scatter_gradient(const Gathered& all, const Tokens& tokens, Matrix output_gradient);

  ExecutionContext context_;
  Ranks& ranks_;
  const Parameter& weight_;
  const Parameter& bias_;
  int part_rows_;  // Every rank takes the tokens in parts of at most this many.
  Matrix inputs_;
  Matrix input_gradient_;
  Matrix log_probs_;
  Matrix log_sums_;
  Matrix smoothing_weights_;
  IndexBuffer targets_;
  IndexBuffer sparse_keys_;
};

}  // namespace nmt

#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "nmt/model/encoder_level.h"
#include "nmt/model/encoding.h"
#include "nmt/model/input_vectors.h"
#include "nmt/model/rnn_layer.h"

namespace nmt {

// Recurrent layers in one direction or two, which merge after each layer or run as separate stacks. The reverse
// direction is a forward pass over mirrored sentences, so both share one loop and one layout.
class Encoder {
 public:
  struct Parameters {
    // See Vocabularies::sizes.
    Parameters(const ParameterList::Module& module, const ModelOptions& options, std::span<const int> vocabulary_sizes);

    InputVectors::Parameters input;
    std::vector<std::vector<RnnParameters>> layers;  // [layer][direction]
  };

  Encoder(const ExecutionContext& context, ModelOptions options, const Parameters& parameters, Extent extent);
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;

  // Both upload the indices that the passes will read. See Network::prepare.
  void prepare(const Batch& batch, const DropoutSeed& dropout);
  void prepare_backward(Write write) { input_.prepare_backward(write); }
  [[nodiscard]] std::vector<std::int32_t> sentence_starts() const { return top().sentence_starts(); }

  Encoding forward();

  // The decoder leaves the gradient of the last result here, for `backward` to read.
  [[nodiscard]] Encoding gradient() const { return in_use(gradient_); }
  void backward(Write write);

 private:
  void feed_layer(int layer);
  void collect_layer(int layer);
  void feed_layer_gradient(int layer);
  void collect_layer_gradient(int layer);
  void drop_input(int layer);

  [[nodiscard]] Encoding in_use(const Encoding& room) const;
  [[nodiscard]] int stacks() const { return options_.encoder_stacks(); }
  [[nodiscard]] const EncoderLevel& level(int layer) const { return levels_[options_.shortens_source() ? layer : 0]; }
  [[nodiscard]] const SequenceBatch& top() const { return levels_.back().sequences(); }
  // These two return the input of a layer that a direction reads, and the whole output of its stack. They share memory.
  [[nodiscard]] Matrix input_of(int layer, int direction) const {
    return level(layer).flow(direction % stacks()).columns(0, options_.encoder_input_size(layer));
  }
  [[nodiscard]] Matrix output_of(int layer, int stack) const {
    return level(layer).flow(stack).columns(0, options_.encoder_output_size());
  }
  // Returns the place of a direction's output in its stack's.
  [[nodiscard]] Matrix outflow(int layer, int direction) const {
    return stacks() == 1 ? part(output_of(layer, 0), layer, direction) : output_of(layer, direction);
  }
  // These give a direction's columns of a merged matrix, and how it writes them.
  [[nodiscard]] Matrix part(Matrix merged, int layer, int direction) const;
  [[nodiscard]] Write merging(int layer, int direction) const;

  ExecutionContext context_;
  ModelOptions options_;
  InputVectors input_;
  std::deque<EncoderLevel> levels_;
  std::vector<std::vector<std::unique_ptr<kernels::RnnPass>>> layers_;  // [layer][direction]
  Encoding output_;
  Encoding gradient_;
  IndexBuffer token_rows_;   // row of the encoding -> row of the top level
  IndexBuffer output_rows_;  // row of the top level -> row of the encoding
};

}  // namespace nmt

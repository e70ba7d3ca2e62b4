#pragma once

#include <array>
#include <memory>
#include <vector>

#include "nmt/model/embedding.h"
#include "nmt/model/encoding.h"
#include "nmt/model/model_options.h"
#include "nmt/model/rnn_layer.h"
#include "nmt/model/sequence_batch.h"

namespace nmt {

// Recurrent layers in one direction or two, which merge after each layer or run as separate stacks. The reverse
// direction is a forward pass over mirrored sentences, so both share one loop and one layout.
class Encoder {
 public:
  struct Parameters {
    Parameters(const ParameterList::Module& module, const ModelOptions& options, int words);

    Parameter* embedding;
    std::vector<std::vector<RnnParameters>> layers;  // [layer][direction]
  };

  Encoder(const ExecutionContext& context, const ModelOptions& options, const Parameters& parameters, Extent extent);
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;

  // Both upload the indices that the passes will read. See Network::prepare.
  void prepare(const Batch& batch, const DropoutSeed& dropout);
  void prepare_backward(Write write) { embedding_.prepare_backward(write); }
  [[nodiscard]] std::vector<std::int32_t> sentence_starts() const { return sequences_.sentence_starts(); }

  Encoding forward();

  // The decoder leaves the gradient of the last result here, for `backward` to read.
  [[nodiscard]] Encoding gradient() const { return in_use(gradient_); }
  void backward(Write write);

 private:
  void upload_row_maps();
  void feed_layer(int layer);
  void collect_layer(int layer);
  void feed_layer_gradient(int layer);
  void collect_layer_gradient(int layer);
  void drop_input(int layer);

  [[nodiscard]] Encoding in_use(const Encoding& room) const;
  [[nodiscard]] int stacks() const { return static_cast<int>(flows_.size()); }
  // Returns the input of `layer` that a direction reads. Past the top layer, it is the output.
  [[nodiscard]] Matrix flow(int direction, int layer) const {
    return sequences_.all(flows_[direction % stacks()]).columns(0, options_.encoder_input_size(layer));
  }
  // Returns the place of a direction's output in the next layer's input.
  [[nodiscard]] Matrix outflow(int direction, int layer) const {
    return stacks() == 1 ? part(flow(0, layer + 1), direction) : flow(direction, layer + 1);
  }
  // These give a direction's columns of a merged matrix, and how it writes them.
  [[nodiscard]] Matrix part(Matrix merged, int direction) const;
  [[nodiscard]] Write merging(int direction) const;

  ExecutionContext context_;
  ModelOptions options_;
  SequenceBatch sequences_;
  Embedding embedding_;
  std::vector<std::vector<std::unique_ptr<kernels::RnnPass>>> layers_;  // [layer][direction]
  // Each stack has one matrix that passes from layer to layer, up or down, in sentence order.
  std::vector<Matrix> flows_;
  Encoding output_;
  Encoding gradient_;

  // Each map's comment says what it is indexed by, and what it gives.
  std::array<IndexBuffer, 2> reading_order_;  // row -> the row that a direction reads there; its own inverse
  IndexBuffer last_rows_;                     // sentence -> its last row
  IndexBuffer ending_sentences_;              // row -> the sentence that ends there
  IndexBuffer slots_;                         // sentence -> its slot
  IndexBuffer slot_sentences_;                // slot -> its sentence
  IndexBuffer token_rows_;                    // row of the encoding -> row
  IndexBuffer output_rows_;                   // row -> row of the encoding
};

}  // namespace nmt

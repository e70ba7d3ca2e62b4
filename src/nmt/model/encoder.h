#pragma once

#include <array>
#include <memory>
#include <vector>

#include "nmt/model/embedding.h"
#include "nmt/model/encoding.h"
#include "nmt/model/model_options.h"
#include "nmt/model/timeline.h"

namespace nmt {

// A stack of LSTM layers, each with one direction or with two that merge after it. The reverse direction is a
// forward pass over mirrored sentences, so both share one loop and one layout.
class Encoder {
 public:
  Encoder(const Context& context, const ModelOptions& options, const Weights& weights, Extent extent);
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;

  Encoding forward(const Batch& batch, const DropoutDraw& dropout);

  // Where the decoder leaves the gradient of the last result, for `backward` to read.
  [[nodiscard]] Encoding gradient() const { return in_use(gradient_); }
  void backward(Write write);

 private:
  void upload_row_maps();
  void forward_layer(int layer);
  void backward_layer(int layer, Write write);

  [[nodiscard]] Encoding in_use(const Encoding& room) const;
  [[nodiscard]] Matrix flow(int cols) const { return timeline_.all(flow_).columns(0, cols); }
  // A direction's columns of a merged matrix, and how it writes them.
  [[nodiscard]] Matrix part(Matrix merged, int direction) const;
  [[nodiscard]] Write merging(int direction) const;

  Context context_;
  ModelOptions options_;
  Timeline timeline_;
  Embedding embedding_;
  std::vector<std::vector<std::unique_ptr<kernels::LstmPass>>> layers_;  // by layer, then direction
  Matrix flow_;  // what passes from layer to layer, up or down, in sentence order
  Encoding output_;
  Encoding gradient_;

  // Each map's comment says what it is indexed by, and what it gives.
  std::array<IndexBuffer, 2> reading_order_;  // row -> the row that a direction reads there; its own inverse
  IndexBuffer last_rows_;                     // sentence -> its last row
  IndexBuffer ending_sentences_;              // row -> the sentence that ends there
  IndexBuffer slots_;                         // sentence -> its slot
  IndexBuffer slot_sentences_;                // slot -> its sentence
  IndexBuffer token_rows_;                    // row of the context -> row
  IndexBuffer context_rows_;                  // row -> row of the context
};

}  // namespace nmt

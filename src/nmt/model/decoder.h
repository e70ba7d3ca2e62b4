#pragma once

#include <vector>

#include "nmt/model/attention.h"
#include "nmt/model/embedding.h"
#include "nmt/model/lstm_layer.h"

namespace nmt {

// One hypothesis of a search, about to read its newest word.
struct Continuation {
  int sentence = 0;       // in the source batch
  int parent = kNoIndex;  // its index in the previous step; kNoIndex in the first
  WordId word = kBegin;
};

// A stack of LSTM layers with attention on top, whose output is fed back beside the next word.
class Decoder {
 public:
  Decoder(const Context& context, const Weights& weights, Extent source, Extent target);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  [[nodiscard]] const Timeline& timeline() const { return timeline_; }

  void read_source(const Encoding& source);

  // Reads whole targets. Returns a row of output per token, laid out as `timeline` says.
  Matrix forward(const Batch& batch, const DropoutDraw& dropout);
  // Reads one word of each hypothesis. Returns a row of output for each.
  Matrix step(const std::vector<Continuation>& hypotheses);

  // Where `backward` expects the gradient of `forward`'s result.
  [[nodiscard]] Matrix output_gradient() const { return output_gradient_.steps(); }
  void backward(const Encoding& source_gradient, Write write);

 private:
  struct Layer {
    Linear input_product;  // in the first layer, of the fed-back output alone
    LstmLayer lstm;
    Matrix input;  // [rows, H] the layer below after dropout; absent in the first layer
  };

  // Fills the initial states from the given row, per sentence, of the encoder's states or of the last step's.
  void start_from_source(const std::vector<std::int32_t>& rows);
  void start_from_last_step(const std::vector<std::int32_t>& rows);
  void run(std::vector<WordId> words);
  // Of the layers' products in the time loop, in each of their three forms.
  [[nodiscard]] double step_operations() const;
  void weight_gradients(const Encoding& source_gradient, Write write);
  void forward_step(int step) const;
  void backward_step(int step) const;

  Context context_;
  Timeline timeline_;
  Embedding embedding_;
  Linear word_product_;
  std::vector<Layer> layers_;
  Attention attention_;
  std::vector<LayerState> source_state_;
  Matrix vectors_;  // [rows, word vector size]; then their gradient
  Tape output_;
  Tape output_gradient_;
  Matrix step_gradient_;  // [width, H] between two layers, before the dropout mask
  IndexBuffer origins_;
};

}  // namespace nmt

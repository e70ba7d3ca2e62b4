#pragma once

#include <optional>
#include <vector>

#include "nmt/model/attention.h"
#include "nmt/model/bridge.h"
#include "nmt/model/embedding.h"
#include "nmt/model/rnn_layer.h"

namespace nmt {

// One hypothesis of a search, about to read its newest word.
struct Continuation {
  int sentence = 0;       // in the source batch
  int parent = kNoIndex;  // its index in the previous step; kNoIndex in the first
  WordId word = kBegin;
};

// A stack of recurrent layers with attention on top, whose output may be fed back beside the next word.
class Decoder {
 public:
  Decoder(const Context& context, const ModelOptions& options, const Weights& weights, Extent source, Extent target);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  [[nodiscard]] const Timeline& timeline() const { return timeline_; }

  [[nodiscard]] Matrix attention_weights() const { return attention_.weights(); }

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
    std::optional<Linear> input_product;  // in the first layer, of the fed-back output alone
    RnnLayer rnn;
    Matrix input;  // [rows, H] what that product reads, after dropout; absent if a tape holds it
  };

  // Fills the initial states from the given row, per sentence, of the encoder's states or of the last step's.
  void start_from_source(const std::vector<std::int32_t>& rows);
  void start_from_last_step(const std::vector<std::int32_t>& rows);
  void run(std::vector<WordId> words);
  // Of the layers' products in the time loop, in each of their three forms.
  [[nodiscard]] double step_operations() const;
  void weight_gradients(Write write);
  void first_state_gradient(Matrix gradient);
  void drop_vectors() const;
  void forward_cells(int step) const;
  void backward_cells(int step) const;
  void forward_step(int step) const;
  void backward_step(int step) const;

  Context context_;
  ModelOptions options_;
  Timeline timeline_;
  Embedding embedding_;
  Linear word_product_;
  std::vector<Layer> layers_;
  Attention attention_;
  Bridge bridge_;
  Matrix first_state_;
  Matrix vectors_;  // [rows, word vector size]; then their gradient
  Tape output_;
  Tape output_gradient_;
  Matrix step_gradient_;     // [width, H] between two layers, before the dropout mask
  Matrix skipped_gradient_;  // [rows, H] what reaches the word vectors past the first layer, if anything does
  IndexBuffer origins_;
};

}  // namespace nmt

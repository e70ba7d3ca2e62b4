#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "nmt/model/bridge.h"
#include "nmt/model/decoder_blocks.h"
#include "nmt/model/input_projection.h"
#include "nmt/model/input_vectors.h"
#include "nmt/model/projection_table.h"
#include "nmt/model/target_labels.h"

namespace nmt {

// One hypothesis of a search, about to read its newest word.
struct Continuation {
  int sentence = 0;       // The sentence is an index into the source batch.
  int parent = kNoIndex;  // The parent is an index into the previous step, or kNoIndex in the first.
  WordId word = kBos;
  std::span<const WordId> labels;  // These were chosen in the previous step, so the first step has none.
};

// A stack of recurrent layers with attention on top, whose output may be fed back beside the next word.
class Decoder {
 public:
  struct Parameters {
    // The bridge has a module of its own.
    Parameters(const ParameterList::Module& module, const ParameterList::Module& bridge_module,
               const ModelOptions& options, std::span<const int> vocabulary_sizes);

    Parameter* bridge;
    InputVectors::Parameters input;
    std::vector<RnnParameters> layers;  // With input feeding, the first one reads [word; previous output].
    Attention::Parameters attention;
  };

  Decoder(const ExecutionContext& context, const ModelOptions& options, const Parameters& parameters,
          TargetLabels labels, Extent source, Extent target);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  [[nodiscard]] const SequenceBatch& sequences() const { return sequences_; }

  [[nodiscard]] Matrix attention_weights() const { return attention_.weights(); }

  void read_source(const Encoding& source);

  // Both upload the indices that the passes over whole targets will read. `source_starts` is as in Encoding.
  void prepare(const Batch& batch, const DropoutSeed& dropout, const std::vector<std::int32_t>& source_starts);
  void prepare_backward(const std::vector<std::int32_t>& source_starts, Write write);

  // Runs over the prepared targets with teacher forcing. Returns a row of output per token, laid out as `sequences`
  // says.
  Matrix forward();
  // Reads one word of each hypothesis. Returns a row of output for each.
  Matrix step(const std::vector<Continuation>& hypotheses);

  // `backward` expects the gradient of `forward`'s result here.
  [[nodiscard]] Matrix output_gradient() const { return output_gradient_.steps(); }
  void backward(const Encoding& source_gradient, Write write);

 private:
  // Both fill the initial states from the rows in `origins_`, which index the encoder's states or the last step's.
  void start_from_source() const;
  void start_from_last_step() const;
  void make_layers(const Parameters& parameters);
  void make_blocks();

  void project_words() const;
  void run() const;
  void run_backward() const;
  // Counts the work of the time loop's blocks for the profile, and returns its total.
  [[nodiscard]] Work count_loop() const;
  void drop_vectors(Matrix vectors) const;
  void clear_gradients() const;
  // Returns the first layer's gradients as InputProjection::backward takes them.
  [[nodiscard]] Matrix weight_gradients(Write write) const;
  void first_state_gradient(Matrix gradient) const;

  // Whether the fed-back output passes through a mask of its own, and so cannot be the first layer's input itself.
  [[nodiscard]] bool drops_feed() const { return options_.input_feed && options_.dropout_input && context_.training(); }

  ExecutionContext context_;
  ModelOptions options_;
  SequenceBatch sequences_;
  TargetLabels labels_;
  InputVectors input_;
  InputProjection word_projection_;
  std::optional<ProjectionTable> projection_table_;
  std::vector<RnnLayer> layers_;  // The first one's step input is the fed-back output, and the others' the layer below.
  Attention attention_;
  Bridge bridge_;
  std::vector<std::unique_ptr<DecoderBlock>> blocks_;
  // Without input feeding no step reads the attention of the one before, so it runs after the loop, for all at once.
  std::unique_ptr<DecoderBlock> after_loop_;
  std::vector<StateSequence> inner_gradients_;  // These are the gradients of the step inputs that only blocks write.
  Matrix first_state_;
  std::vector<std::int32_t> source_starts_;
  Matrix vectors_;  // [rows, input vector size]; then their gradient
  StateSequence output_;
  StateSequence output_gradient_;
  Matrix residual_gradient_;  // [rows, H] what reaches the word vectors past the first layer, if anything does
  IndexBuffer origins_;       // slot -> the row that holds its initial state
  IndexBuffer slots_;         // sentence -> its slot
};

}  // namespace nmt

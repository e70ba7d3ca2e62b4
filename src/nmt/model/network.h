#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "nmt/model/model.h"
#include "nmt/model/split_embedding.h"
#include "nmt/model/split_generator.h"

namespace nmt {

// A network's buffers are sized for this much work.
struct Capacity {
  Extent source;
  Extent target;

  void include(const kernels::Backend& backend, const Batch& batch);
  void include_search(const kernels::Backend& backend, const std::vector<int>& source_lengths, int beam);

  bool operator==(const Capacity&) const = default;
};

// A model's forward and backward passes. All their memory is taken at construction. The ranks of a split model
// make every call together, and one that has nothing to train or score gives an empty batch.
class Network {
 public:
  // For training, the model must have its gradients.
  Network(Model& model, const Capacity& capacity, kernels::Purpose purpose, profiler::Profiler* profiler = nullptr);

  // See Generator::sample_words.
  void sample_words(const WordSample& sample) { whole_generator().sample_words(sample); }

  // Computes the gradient of the batch's summed loss, and adds that loss to the back end's totals. It calls `ready`
  // as soon as a stage's gradients are complete.
  void train(const Batch& batch, const DropoutSeed& dropout, double label_smoothing, Write write,
             const std::function<void(Stage)>& ready = {});

  // Adds the batch's loss, without dropout or smoothing, to the back end's totals.
  void score(const Batch& batch);
  // Returns the log-probability of each target token that was last scored, EOS included and labels left out, in order.
  [[nodiscard]] std::vector<float> token_log_probs() const { return whole_generator().token_log_probs(); }

  // Returns each pair's attention under teacher forcing, as [target tokens and EOS][source tokens].
  [[nodiscard]] std::vector<std::vector<float>> attend(const Batch& batch);

  // A search reads the sources once, then moves its hypotheses on a word at a time. A step returns the
  // generator's input for each, and leaves its attention in the first rows of `attention_weights`.
  void begin_search(const Batch& batch);
  [[nodiscard]] Matrix step(const std::vector<Continuation>& hypotheses);
  [[nodiscard]] Matrix attention_weights() const { return decoder_.attention_weights(); }

  // Counts the memory of a module's activations, their gradients and their indices.
  [[nodiscard]] std::size_t bytes(Stage module) const;

 private:
  // Works out every index that the batch's passes will read before any of them starts, so that a device gets them all
  // in one transfer. `backward` says how a backward pass will write, if one is to follow.
  void prepare(const Batch& batch, const DropoutSeed& dropout, std::optional<Write> backward);
  Encoding encode();
  void prepare_generators(const Batch& batch, kernels::Purpose purpose);
  Matrix forward();
  [[nodiscard]] Generator& whole_generator() const;
  void borrow_words(const Batch& batch);
  [[nodiscard]] SplitGenerator::Tokens tokens_of(const Batch& batch, Matrix outputs) const;
  void backward(Matrix outputs, double label_smoothing, Write write, const std::function<void(Stage)>& ready);
  void train_label_generators(Matrix outputs, Write write);

  kernels::Workspace encoder_memory_;
  kernels::Workspace decoder_memory_;
  kernels::Workspace generator_memory_;
  ExecutionContext context_;
  TargetLabels labels_;
  Encoder encoder_;
  std::unique_ptr<SplitEmbedding> split_embedding_;
  Decoder::Parameters decoder_parameters_;  // A split model's have the excerpt in the place of the embedding.
  Decoder decoder_;
  std::unique_ptr<Generator> generator_;  // A split model has the next in its place.
  std::unique_ptr<SplitGenerator> split_generator_;
  std::deque<Generator> label_generators_;
  Matrix label_gradient_;  // [rows, H] one feature's part of the gradient of the decoder's output
};

}  // namespace nmt

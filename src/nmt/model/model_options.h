#pragma once

#include <cstdint>
#include <string>
#include <vector>
#include "kernels/rnn_pass.h"

namespace nmt {

class OptionTable;
using kernels::CellType;

enum class EncoderType : std::uint8_t { rnn, brnn, dbrnn };
enum class Merge : std::uint8_t { sum, concat };

enum class BridgeType : std::uint8_t { copy, dense, dense_nonlinear, none };
enum class AttentionType : std::uint8_t { general, dot, concat };
enum class DropoutType : std::uint8_t { naive, variational };

struct ModelOptions {
  int layers = 2;
  int rnn_size = 500;
  int word_vec_size = 0;  // Unless it is 0, it overrides the next two.
  int src_word_vec_size = 500;
  int tgt_word_vec_size = 500;
  EncoderType encoder_type = EncoderType::rnn;
  Merge brnn_merge = Merge::sum;
  int enc_layers = 0;  // Unless it is 0, each of these overrides `layers`.
  int dec_layers = 0;
  CellType rnn_type = CellType::lstm;
  BridgeType bridge = BridgeType::copy;
  bool residual = false;
  bool input_feed = true;
  AttentionType global_attention = AttentionType::general;
  bool share_decoder_embeddings = false;

  // These matter only in training.
  double dropout = 0.3;
  DropoutType dropout_type = DropoutType::naive;
  bool dropout_input = false;
  bool fix_word_vecs_enc = false;
  bool fix_word_vecs_dec = false;

  [[nodiscard]] int encoder_layers() const { return enc_layers > 0 ? enc_layers : layers; }
  [[nodiscard]] int decoder_layers() const { return dec_layers > 0 ? dec_layers : layers; }
  // A layer's state is an LSTM's cell and then its output, or a GRU's output.
  [[nodiscard]] int state_size() const { return (has_cell_state(rnn_type) ? 2 : 1) * rnn_size; }
  [[nodiscard]] bool has_dense_bridge() const {
    return bridge == BridgeType::dense || bridge == BridgeType::dense_nonlinear;
  }
  [[nodiscard]] bool variational() const { return dropout_type == DropoutType::variational; }
  [[nodiscard]] int encoder_input_size(int layer) const {
    return layer == 0 ? source_vector_size() : encoder_type == EncoderType::brnn ? direction_size() : rnn_size;
  }
  [[nodiscard]] int decoder_input_size(int layer) const {
    return layer == 0 ? target_vector_size() + (input_feed ? rnn_size : 0) : rnn_size;
  }
  // Whether a layer's input is added to its output on the way to the next layer.
  [[nodiscard]] bool encoder_has_residual(int layer) const {
    return residual && layer + 1 < encoder_layers() && encoder_input_size(layer) == encoder_input_size(layer + 1);
  }
  [[nodiscard]] bool decoder_has_residual(int layer) const {
    return residual && layer + 1 < decoder_layers() && decoder_input_size(layer) == rnn_size;
  }
  [[nodiscard]] bool has_residual() const {
    return encoder_has_residual(0) || encoder_has_residual(1) || decoder_has_residual(0) || decoder_has_residual(1);
  }

  [[nodiscard]] int source_vector_size() const { return word_vec_size > 0 ? word_vec_size : src_word_vec_size; }
  [[nodiscard]] int target_vector_size() const { return word_vec_size > 0 ? word_vec_size : tgt_word_vec_size; }
  [[nodiscard]] int directions() const { return encoder_type == EncoderType::rnn ? 1 : 2; }
  [[nodiscard]] bool concatenates() const { return directions() == 2 && brnn_merge == Merge::concat; }
  [[nodiscard]] int direction_size() const { return concatenates() ? rnn_size / 2 : rnn_size; }
};

void declare(OptionTable& table, ModelOptions& options);

// Throws, naming both, if two options contradict each other.
void check_options(const ModelOptions& options);

// Returns a text such as "-layers 3 (it has 2)" for each option that gives `wanted` other weights than `stored` has.
[[nodiscard]] std::vector<std::string> architecture_differences(ModelOptions wanted, ModelOptions stored);

}  // namespace nmt

#pragma once

#include <cstdint>
#include <string>
#include <vector>
#include "kernels/rnn_pass.h"

namespace nmt {

class OptionTable;
struct Vocabularies;
using kernels::CellType;

enum class EncoderType : std::uint8_t { rnn, brnn, dbrnn, pdbrnn, gnmt };
enum class Merge : std::uint8_t { sum, concat };

enum class BridgeType : std::uint8_t { copy, dense, dense_nonlinear, none };
enum class AttentionType : std::uint8_t { general, dot, concat };
enum class DropoutType : std::uint8_t { naive, variational, by_word };

// Each side lists the size of its vocabulary of words, then that of each feature's.
struct VocabularySizes {
  VocabularySizes(int source_words, int target_words) : source{source_words}, target{target_words} {}
  VocabularySizes(const Vocabularies& vocabularies);  // NOLINT(*-explicit-*): a model's vocabularies stand for them.

  std::vector<int> source;
  std::vector<int> target;
};

struct ModelOptions {
  int layers = 2;
  int rnn_size = 500;
  int word_vec_size = 0;                    // Unless it is 0, it overrides the first entry of the next two.
  std::vector<int> src_word_vec_size{500};  // The words' size may be followed by those of the features.
  std::vector<int> tgt_word_vec_size{500};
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
  int pdbrnn_reduction = 2;
  Merge pdbrnn_merge = Merge::concat;
  Merge feat_merge = Merge::concat;
  int feat_vec_size = 20;
  double feat_vec_exponent = 0.7;

  // These matter only in training.
  double dropout = 0.3;
  DropoutType dropout_type = DropoutType::naive;
  bool dropout_input = false;
  bool fix_word_vecs_enc = false;
  bool fix_word_vecs_dec = false;

  // Returns these options with a vector size for each feature. The sizes of the layers' inputs need that.
  [[nodiscard]] ModelOptions fitted_to(const VocabularySizes& sizes) const;

  [[nodiscard]] int encoder_layers() const { return enc_layers > 0 ? enc_layers : layers; }
  [[nodiscard]] int decoder_layers() const { return dec_layers > 0 ? dec_layers : layers; }
  // A layer's state is an LSTM's cell and then its output, or a GRU's output.
  [[nodiscard]] int state_size() const { return (has_cell_state(rnn_type) ? 2 : 1) * rnn_size; }
  [[nodiscard]] bool has_dense_bridge() const {
    return bridge == BridgeType::dense || bridge == BridgeType::dense_nonlinear;
  }
  [[nodiscard]] bool variational() const { return dropout_type == DropoutType::variational; }
  [[nodiscard]] bool drops_by_word() const { return dropout_input && dropout_type == DropoutType::by_word; }
  [[nodiscard]] int encoder_input_size(int layer) const;
  // Returns the size of each stack's output after a layer.
  [[nodiscard]] int encoder_output_size() const { return encoder_stacks() == 2 ? direction_size(0) : rnn_size; }
  [[nodiscard]] int decoder_input_size(int layer) const;
  // Whether a layer's input is added to its output on the way to the next layer.
  [[nodiscard]] bool encoder_has_residual(int layer) const {
    return (encoder_type == EncoderType::gnmt ? layer > 0 : residual) && layer + 1 < encoder_layers() &&
           encoder_input_size(layer) == encoder_output_size();
  }
  [[nodiscard]] bool decoder_has_residual(int layer) const {
    return residual && layer + 1 < decoder_layers() && decoder_input_size(layer) == rnn_size;
  }
  // Whether -residual changes the model.
  [[nodiscard]] bool has_residual() const {
    return (encoder_type != EncoderType::gnmt && (encoder_has_residual(0) || encoder_has_residual(1))) ||
           decoder_has_residual(0) || decoder_has_residual(1);
  }

  // These two are the sizes of the words' own vectors.
  [[nodiscard]] int source_vector_size() const { return word_vec_size > 0 ? word_vec_size : src_word_vec_size.at(0); }
  [[nodiscard]] int target_vector_size() const { return word_vec_size > 0 ? word_vec_size : tgt_word_vec_size.at(0); }

  [[nodiscard]] int encoder_stacks() const { return encoder_type == EncoderType::brnn ? 2 : 1; }
  // Whether -brnn_merge decides how the directions merge.
  [[nodiscard]] bool merges_by_option() const {
    return encoder_type != EncoderType::rnn && encoder_type != EncoderType::gnmt;
  }
  [[nodiscard]] int directions(int layer) const {
    return merges_by_option() || (encoder_type == EncoderType::gnmt && layer == 0) ? 2 : 1;
  }
  [[nodiscard]] bool concatenates(int layer) const {
    return directions(layer) == 2 && (!merges_by_option() || brnn_merge == Merge::concat);
  }
  [[nodiscard]] int direction_size(int layer) const { return concatenates(layer) ? rnn_size / 2 : rnn_size; }
  // Whether the encoder's output has fewer positions than the source has tokens, so that attention is not over tokens.
  [[nodiscard]] bool shortens_source() const {
    return encoder_type == EncoderType::pdbrnn && pdbrnn_reduction > 1 && encoder_layers() > 1;
  }
};

void declare(OptionTable& table, ModelOptions& options);

// Throws, naming both, if two options contradict each other.
void check_options(const ModelOptions& options);

// Returns a text such as "-layers 3 (it has 2)" for each option that gives `wanted` other weights than `stored` has.
[[nodiscard]] std::vector<std::string> architecture_differences(ModelOptions wanted, ModelOptions stored);

}  // namespace nmt

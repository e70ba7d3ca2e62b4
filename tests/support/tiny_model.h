#pragma once

#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "nmt/model/network.h"

namespace nmt::test {

inline Vocabulary numbered_words(int size) {
  Vocabulary vocabulary;
  while (vocabulary.size() < size) vocabulary.add(std::to_string(vocabulary.size()));
  return vocabulary;
}

inline ModelOptions tiny_options() {
  return {.layers = 2, .rnn_size = 6, .src_word_vec_size = 5, .tgt_word_vec_size = 7};
}

struct Variant {
  std::string name;
  ModelOptions options;
};

inline std::ostream& operator<<(std::ostream& stream, const Variant& variant) { return stream << variant.name; }

// Between them they have every model option, each beside others that it could disturb.
inline std::vector<Variant> tiny_variants() {
  using enum EncoderType;
  constexpr Merge kConcat = Merge::concat;
  constexpr DropoutType kVariational = DropoutType::variational;
  return {{"plain", {.rnn_size = 4, .word_vec_size = 3, .dropout = 0}},
          {"one_layer_shared",
           {.layers = 1,
            .rnn_size = 4,
            .word_vec_size = 4,
            .global_attention = AttentionType::dot,
            .share_decoder_embeddings = true}},
          {"dbrnn_concat_attention",
           {.rnn_size = 4,
            .word_vec_size = 3,
            .encoder_type = dbrnn,
            .brnn_merge = kConcat,
            .global_attention = AttentionType::concat,
            .dropout_input = true}},
          {"dbrnn_residual",
           {.layers = 3,
            .rnn_size = 3,
            .word_vec_size = 3,
            .encoder_type = dbrnn,
            .residual = true,
            .input_feed = false,
            .dropout_input = true}},
          {"brnn_residual_variational",
           {.layers = 3,
            .rnn_size = 4,
            .word_vec_size = 2,
            .encoder_type = brnn,
            .brnn_merge = kConcat,
            .residual = true,
            .dropout_type = kVariational,
            .dropout_input = true}},
          {"brnn_gru_dense",
           {.rnn_size = 3,
            .word_vec_size = 2,
            .encoder_type = brnn,
            .dec_layers = 1,
            .rnn_type = CellType::gru,
            .bridge = BridgeType::dense}},
          {"gru_variational_no_bridge",
           {.rnn_size = 3,
            .word_vec_size = 5,
            .enc_layers = 1,
            .rnn_type = CellType::gru,
            .bridge = BridgeType::none,
            .dropout_type = kVariational}},
          {"nonlinear_bridge_fixed_vectors",
           {.rnn_size = 3,
            .word_vec_size = 2,
            .enc_layers = 1,
            .bridge = BridgeType::dense_nonlinear,
            .fix_word_vecs_enc = true,
            .fix_word_vecs_dec = true}}};
}

// Large weights, so that every nonlinearity matters.
inline std::unique_ptr<Model> tiny_model(kernels::Backend& backend, const ModelOptions& options = tiny_options(),
                                         int sampled_words = 0) {
  auto model = std::make_unique<Model>(backend, options, Vocabularies{numbered_words(9), numbered_words(11)});
  model->initialize(0.7, 1);
  model->allocate_gradients(100, sampled_words);
  return model;
}

// Ragged on both sides and in different orders, with repeated and unknown words.
inline Batch tiny_batch() {
  static const std::vector<std::vector<WordId>> sources{{4, 5}, {6, 4, 4, 1, 8}, {7}, {5, 8, 6}, {8, 8}};
  static const std::vector<std::vector<WordId>> targets{{9, 4, 4, 10}, {5}, {6, 1, 7}, {8, 9, 10, 4, 5, 6}, {7, 7, 7}};
  Batch batch;
  for (std::size_t i = 0; i < sources.size(); ++i) batch.push_back({sources[i], targets[i], std::ssize(batch) + 1});
  return batch;
}

// Its pairs 1, 2 and 4 need only these words, and the last stands for three that are left out too.
inline Batch sampled_batch() { return {tiny_batch()[1], tiny_batch()[2], tiny_batch()[4]}; }
inline WordSample tiny_sample() { return {{kUnknown, kBos, kEos, 4, 5, 6, 7, 9}, {1, 1, 1, 1, 1, 1, 1, 4}}; }

inline Network network_for(Model& model, const Batch& batch, kernels::Purpose purpose = kernels::Purpose::training) {
  Capacity capacity;
  capacity.include(model.backend(), batch);
  return {model, capacity, purpose};
}

// The gradient in the parameter's own shape, whether it is stored dense or row-sparse.
inline std::vector<float> dense_gradient(kernels::Backend& backend, const Parameter& parameter) {
  if (parameter.frozen()) return {};
  if (!parameter.sparse()) return kernels::to_host(backend, parameter.gradient);
  std::vector<float> dense(parameter.value().size());
  const Matrix used = parameter.used_gradient();
  for (int r = 0; r < used.rows; ++r) {
    backend.download(used.row_range(r, 1), &dense[std::ptrdiff_t{parameter.used.value_rows[r]} * used.cols]);
  }
  return dense;
}

}  // namespace nmt::test

#pragma once

#include <algorithm>
#include <iterator>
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
  return {.layers = 2, .rnn_size = 6, .src_word_vec_size = {5}, .tgt_word_vec_size = {7}};
}

struct Variant {
  std::string name;
  ModelOptions options;
  bool has_features = false;
  bool shifts_labels = true;
};

inline std::ostream& operator<<(std::ostream& stream, const Variant& variant) { return stream << variant.name; }

inline std::vector<Variant> layer_variants() {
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
          {"brnn_gru_by_word_unfed",
           {.rnn_size = 3,
            .word_vec_size = 3,
            .encoder_type = brnn,
            .rnn_type = CellType::gru,
            .residual = true,
            .input_feed = false,
            .global_attention = AttentionType::concat,
            .dropout_type = DropoutType::by_word,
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

// These read the source otherwise, or have word features.
inline std::vector<Variant> input_variants() {
  using enum EncoderType;
  constexpr Merge kConcat = Merge::concat;
  constexpr DropoutType kVariational = DropoutType::variational;
  return {{"gnmt",
           {.layers = 3,
            .rnn_size = 4,
            .word_vec_size = 4,
            .encoder_type = gnmt,
            .dec_layers = 1,
            .bridge = BridgeType::dense}},
          {"pdbrnn_concat",
           {.layers = 3,
            .rnn_size = 4,
            .word_vec_size = 3,
            .encoder_type = pdbrnn,
            .brnn_merge = kConcat,
            .dropout_type = kVariational}},
          {"pdbrnn_sum_residual",
           {.layers = 2,
            .rnn_size = 3,
            .word_vec_size = 3,
            .encoder_type = pdbrnn,
            .residual = true,
            .pdbrnn_reduction = 3,
            .pdbrnn_merge = Merge::sum}},
          {"features_concat",
           {.rnn_size = 4,
            .word_vec_size = 4,
            .encoder_type = brnn,
            .share_decoder_embeddings = true,
            .dropout_input = true},
           true},
          {"features_sum_unshifted",
           {.layers = 1,
            .rnn_size = 4,
            .word_vec_size = 2,
            .input_feed = false,
            .feat_merge = Merge::sum,
            .feat_vec_size = 3},
           true,
           false}};
}

// Between them they have every model option, each beside others that it could disturb.
inline std::vector<Variant> tiny_variants() {
  std::vector<Variant> all = layer_variants();
  std::ranges::copy(input_variants(), std::back_inserter(all));
  return all;
}

// Large weights, so that every nonlinearity matters.
inline std::unique_ptr<Model> variant_model(kernels::Backend& backend, const Variant& variant, int sampled_words = 0) {
  Vocabularies vocabularies{
      .source = numbered_words(9), .target = numbered_words(11), .shifts_labels = variant.shifts_labels};
  if (variant.has_features) vocabularies.features.fill({numbered_words(6), numbered_words(8)});
  auto model = std::make_unique<Model>(backend, variant.options, vocabularies);
  model->initialize(0.7, 1);
  model->allocate_gradients(100, sampled_words);
  return model;
}

inline std::unique_ptr<Model> tiny_model(kernels::Backend& backend, const ModelOptions& options = tiny_options(),
                                         int sampled_words = 0) {
  return variant_model(backend, {.options = options}, sampled_words);
}

// Ragged on both sides and in different orders, with repeated and unknown words. A model without features ignores the
// labels.
inline Batch tiny_batch() {
  static const std::vector<std::vector<WordId>> sources{{4, 5}, {6, 4, 4, 1, 8}, {7}, {5, 8, 6}, {8, 8}};
  static const std::vector<std::vector<WordId>> targets{{9, 4, 4, 10}, {5}, {6, 1, 7}, {8, 9, 10, 4, 5, 6}, {7, 7, 7}};
  Batch batch;
  static const std::vector<WordId> labels{4, 7, 5, 4, 5, 6, 1, 5, 4, 4, 5, 7, 4, 1, 4, 6, 5, 5, 4, 7};
  for (std::size_t i = 0; i < sources.size(); ++i) {
    batch.push_back({.source = sources[i],
                     .target = targets[i],
                     .line = std::ssize(batch) + 1,
                     .labels = {std::span(labels).subspan(2 * i, 2 * sources[i].size()),
                                std::span(labels).subspan(2 * i + 2, 2 * targets[i].size())}});
  }
  return batch;
}

// A pyramid needs longer sources, or its top layer would have nothing to recur over and attention nothing to choose.
inline Batch batch_for(const ModelOptions& options) {
  static const std::vector<WordId> words{4, 8, 5, 6, 1, 7, 4, 4, 6, 8, 5, 7, 6};
  Batch batch = tiny_batch();
  if (!options.shortens_source()) return batch;
  for (const auto& [pair, length] : {std::pair(0, 9), {1, 13}, {3, 8}, {4, 11}})
    batch[pair].source = std::span(words).last(length);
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

#include "nmt/model/weights.h"

#include "nmt/errors.h"

namespace nmt {

// Names and shapes are those of the same model in PyTorch: nn.LSTM or nn.GRU in the encoder, and cells in the decoder.
Weights::Weights(const ModelOptions& options, int source_words, int target_words) {
  check_options(options);
  using Kind = Parameter::Kind;
  const auto add = [&](std::string name, Kind kind, int rows, int cols) {
    return &all.emplace_back(Parameter{std::move(name), kind, rows, cols});
  };
  const auto add_layer = [&](const std::string& prefix, const std::string& suffix, int inputs, int size) {
    const int rows = options.gates() * size;
    return RnnWeights{add(prefix + "weight_ih" + suffix, Kind::matrix, rows, inputs),
                      add(prefix + "weight_hh" + suffix, Kind::matrix, rows, size),
                      add(prefix + "bias_ih" + suffix, Kind::bias, 1, rows),
                      add(prefix + "bias_hh" + suffix, Kind::bias, 1, rows)};
  };
  const int size = options.rnn_size;
  const bool tied = options.share_decoder_embeddings;

  source_embedding = add("encoder.embedding.weight", Kind::embedding, source_words, options.source_vector_size());
  source_embedding->frozen = options.fix_word_vecs_enc;
  encoder.resize(options.encoder_layers());
  for (int layer = 0; layer < options.encoder_layers(); ++layer) {
    for (int direction = 0; direction < options.directions(); ++direction) {
      const bool own_stack = direction == 1 && options.encoder_type == EncoderType::brnn;
      encoder[layer].push_back(add_layer(own_stack ? "encoder.rnn_reverse." : "encoder.rnn.",
                                         fmt::format("_l{}{}", layer, direction == 0 || own_stack ? "" : "_reverse"),
                                         options.encoder_input_size(layer), options.direction_size()));
    }
  }
  if (options.has_dense_bridge()) {
    bridge = add("bridge.weight", Kind::matrix, options.decoder_layers() * options.state_size(),
                 options.encoder_layers() * options.state_size());
  }

  target_embedding = add("decoder.embedding.weight", tied ? Kind::matrix : Kind::embedding, target_words,
                         options.target_vector_size());
  target_embedding->frozen = options.fix_word_vecs_dec;
  for (int layer = 0; layer < options.decoder_layers(); ++layer) {
    decoder.push_back(add_layer(fmt::format("decoder.cells.{}.", layer), "", options.decoder_input_size(layer), size));
  }
  const bool concat = options.global_attention == AttentionType::concat;
  if (options.global_attention != AttentionType::dot) {
    attention_query = add("decoder.attention_query.weight", Kind::matrix, size, concat ? 2 * size : size);
  }
  if (concat) attention_scorer = add("decoder.attention_score.weight", Kind::matrix, 1, size);
  attention_output = add("decoder.attention_out.weight", Kind::matrix, size, 2 * size);
  generator = tied ? target_embedding : add("generator.weight", Kind::matrix, target_words, size);
  generator_bias = add("generator.bias", Kind::bias, 1, target_words);
  if (count() > kMaxParameters) {
    throw UsageError("a model of {} parameters is past the limit of {}. Lower -rnn_size or -layers", count(),
                     kMaxParameters);
  }
}

std::int64_t Weights::count() const {
  std::int64_t total = 0;
  for (const Parameter& parameter : all) total += std::int64_t{parameter.rows} * parameter.cols;
  return total;
}

}  // namespace nmt

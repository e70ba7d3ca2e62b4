#include "nmt/model/weights.h"

#include "nmt/errors.h"

namespace nmt {

// Names and shapes are those of the same model in PyTorch: an nn.LSTM encoder and nn.LSTMCell decoder layers.
Weights::Weights(const ModelOptions& options, int source_words, int target_words) {
  if (options.concatenates() && options.rnn_size % 2 != 0) {
    throw UsageError("-brnn_merge concat gives each direction half of -rnn_size, which must be even, not {}",
                     options.rnn_size);
  }
  using Kind = Parameter::Kind;
  const auto add = [&](std::string name, Kind kind, int rows, int cols) {
    return &all.emplace_back(Parameter{std::move(name), kind, rows, cols});
  };
  const auto add_lstm = [&](const std::string& prefix, const std::string& suffix, int inputs, int size) {
    return LstmWeights{add(prefix + "weight_ih" + suffix, Kind::matrix, 4 * size, inputs),
                       add(prefix + "weight_hh" + suffix, Kind::matrix, 4 * size, size),
                       add(prefix + "bias_ih" + suffix, Kind::bias, 1, 4 * size),
                       add(prefix + "bias_hh" + suffix, Kind::bias, 1, 4 * size)};
  };
  const int size = options.rnn_size;

  source_embedding = add("encoder.embedding.weight", Kind::embedding, source_words, options.source_vector_size());
  encoder.resize(options.layers);
  for (int layer = 0; layer < options.layers; ++layer) {
    for (int direction = 0; direction < options.directions(); ++direction) {
      encoder[layer].push_back(add_lstm("encoder.rnn.", fmt::format("_l{}{}", layer, direction == 0 ? "" : "_reverse"),
                                        layer == 0 ? options.source_vector_size() : size, options.direction_size()));
    }
  }

  target_embedding = add("decoder.embedding.weight", Kind::embedding, target_words, options.target_vector_size());
  for (int layer = 0; layer < options.layers; ++layer) {
    decoder.push_back(add_lstm(fmt::format("decoder.cells.{}.", layer), "",
                               layer == 0 ? options.target_vector_size() + size : size, size));
  }
  attention_query = add("decoder.attention_query.weight", Kind::matrix, size, size);
  attention_output = add("decoder.attention_out.weight", Kind::matrix, size, 2 * size);

  generator = add("generator.weight", Kind::matrix, target_words, size);
  generator_bias = add("generator.bias", Kind::bias, 1, target_words);
}

std::int64_t Weights::count() const {
  std::int64_t total = 0;
  for (const Parameter& parameter : all) total += std::int64_t{parameter.rows} * parameter.cols;
  return total;
}

}  // namespace nmt

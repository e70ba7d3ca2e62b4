#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "kernels/matrix.h"
#include "nmt/model/model_options.h"

namespace nmt {

// The rows of an embedding that have a gradient, which is stored for those alone.
struct UsedRows {
  std::vector<std::int32_t> value_rows;     // by gradient row
  std::vector<std::int32_t> gradient_rows;  // by value row; kNoIndex if unused
};

struct Parameter {
  enum class Kind : std::uint8_t { matrix, bias, embedding };

  std::string name;  // in checkpoints
  Kind kind = Kind::matrix;
  int rows = 0;  // 1 for a bias
  int cols = 0;

  kernels::Matrix value;
  kernels::Matrix gradient;  // a sum over sentences, not a mean
  UsedRows used;             // embeddings only

  [[nodiscard]] std::vector<std::int64_t> shape() const {
    return kind == Kind::bias ? std::vector<std::int64_t>{cols} : std::vector<std::int64_t>{rows, cols};
  }
};

struct LstmWeights {
  Parameter* input;           // [4H, inputs], gates in the order i, f, g, o
  Parameter* recurrent;       // [4H, H]
  Parameter* input_bias;      // [4H]
  Parameter* recurrent_bias;  // [4H]
};

// Every parameter's name, shape and role. It allocates nothing, so a checkpoint can be checked against it first.
struct Weights {
  Weights(const ModelOptions& options, int source_words, int target_words);
  Weights(const Weights&) = delete;
  Weights& operator=(const Weights&) = delete;

  [[nodiscard]] std::int64_t count() const;

  std::deque<Parameter> all;
  Parameter* source_embedding = nullptr;
  std::vector<std::vector<LstmWeights>> encoder;  // by layer, then direction
  Parameter* target_embedding = nullptr;
  std::vector<LstmWeights> decoder;  // the first layer reads [word; previous output]
  Parameter* attention_query = nullptr;
  Parameter* attention_output = nullptr;  // reads [summary of the source; top layer]
  Parameter* generator = nullptr;
  Parameter* generator_bias = nullptr;
};

}  // namespace nmt

#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "kernels/matrix.h"
#include "nmt/model/model_options.h"

namespace nmt {

// The rows of a table that have a gradient, which is stored for those alone.
struct UsedRows {
  std::vector<std::int32_t> value_rows;     // by gradient row
  std::vector<std::int32_t> gradient_rows;  // by value row; kNoIndex if unused
  bool preset = false;                      // they were chosen for the whole update, before its first batch

  UsedRows() = default;
  explicit UsedRows(int table_rows) : gradient_rows(table_rows, kernels::kNoIndex) {}

  [[nodiscard]] int size() const { return static_cast<int>(value_rows.size()); }

  // Returns its gradient row.
  std::int32_t add(std::int32_t row) {
    if (gradient_rows[row] == kernels::kNoIndex) {
      gradient_rows[row] = size();
      value_rows.push_back(row);
    }
    return gradient_rows[row];
  }

  void clear() {
    for (const std::int32_t row : value_rows) gradient_rows[row] = kernels::kNoIndex;
    value_rows.clear();
  }

  void set(const std::vector<std::int32_t>& rows) {
    clear();
    for (const std::int32_t row : rows) add(row);
    preset = true;
  }
};

struct Parameter {
  enum class Kind : std::uint8_t { matrix, bias, embedding };

  std::string name;  // in checkpoints
  Kind kind = Kind::matrix;
  int rows = 0;  // 1 for a bias
  int cols = 0;

  kernels::Matrix value;
  kernels::Matrix gradient;  // a sum over sentences, not a mean
  UsedRows used;             // if it is sparse
  bool frozen = false;       // it has no gradient

  // So are the embeddings, and under a sampled softmax the generator's weight and bias.
  [[nodiscard]] bool sparse() const { return !used.gradient_rows.empty(); }
  // One of its matrices with a row for each word, which in a bias is a column.
  [[nodiscard]] kernels::Matrix by_word(kernels::Matrix matrix) const {
    return kind == Kind::bias && matrix.present() ? matrix.as_column() : matrix;
  }
  [[nodiscard]] kernels::Matrix used_gradient() const {
    return sparse() ? by_word(gradient).top(used.size()) : gradient;
  }

  [[nodiscard]] std::vector<std::int64_t> shape() const {
    return kind == Kind::bias ? std::vector<std::int64_t>{cols} : std::vector<std::int64_t>{rows, cols};
  }
};

// See kernels::RnnMatrices.
struct RnnWeights {
  Parameter* input;
  Parameter* recurrent;
  Parameter* input_bias;
  Parameter* recurrent_bias;
};

// Every parameter's name, shape and role. It allocates nothing, so a checkpoint can be checked against it first.
struct Weights {
  static constexpr std::int64_t kMaxParameters = 50'000'000'000;

  Weights(const ModelOptions& options, int source_words, int target_words);
  Weights(const Weights&) = delete;
  Weights& operator=(const Weights&) = delete;

  [[nodiscard]] std::int64_t count() const;

  std::deque<Parameter> all;
  Parameter* source_embedding = nullptr;
  std::vector<std::vector<RnnWeights>> encoder;  // by layer, then direction
  Parameter* bridge = nullptr;                   // if it is dense
  Parameter* target_embedding = nullptr;
  std::vector<RnnWeights> decoder;        // the first layer reads [word; previous output]
  Parameter* attention_query = nullptr;   // absent in dot attention; in concat it reads [top layer; source]
  Parameter* attention_scorer = nullptr;  // only in concat
  Parameter* attention_output = nullptr;  // reads [summary of the source; top layer]
  Parameter* generator = nullptr;         // may be the target embedding
  Parameter* generator_bias = nullptr;
};

}  // namespace nmt

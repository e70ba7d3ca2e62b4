#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/weight.h"
#include "nmt/model/shard.h"
#include "nmt/model/used_rows.h"

namespace nmt {

enum class Initializer : std::uint8_t {
  uniform,
  uniform_with_zero_pad,  // The row of <blank> starts at zero.
};

// The group says how a parameter's gradient is stored, and how the optimiser applies it.
enum class OptimizerGroup : std::uint8_t {
  dense,
  embedding,  // The gradient holds only the rows in use, and the moments of the other rows still decay.
  output,     // The gradient is dense, but under a sampled softmax only the sampled rows and their moments change.
  frozen,     // The parameter has no gradient.
};

// The parts of a backward pass, in order. A gradient's all-reduce can start once its stage is over.
enum class Stage : std::uint8_t { generator, decoder, encoder };
inline constexpr std::array kStages{Stage::generator, Stage::decoder, Stage::encoder};

struct Parameter {
  // A layer declares this first group of facts.
  std::string name;                 // Checkpoints store it under this name.
  std::vector<std::int64_t> shape;  // [rows, columns], or [size] for a vector
  Initializer initializer = Initializer::uniform;
  OptimizerGroup group = OptimizerGroup::dense;
  Stage stage = Stage::decoder;

  kernels::Weight weight;
  kernels::Matrix gradient;    // The gradient is a sum over sentences, not a mean.
  UsedRows used;               // Only a sparse gradient lists its rows.
  std::optional<Shard> shard;  // In a split model, this rank holds only these words of the shape's.
  bool is_excerpt = false;     // The value too has only the rows in use. See SplitEmbedding.

  [[nodiscard]] kernels::Matrix value() const { return weight.values(); }
  // A vector is held as a matrix of one row.
  [[nodiscard]] bool is_vector() const { return shape.size() == 1; }
  [[nodiscard]] int rows() const { return is_vector() ? 1 : held_words(); }
  [[nodiscard]] int cols() const { return is_vector() ? held_words() : static_cast<int>(shape[1]); }
  // Counts the values on all ranks.
  [[nodiscard]] std::int64_t size() const { return shape[0] * values_per_word(); }
  [[nodiscard]] std::int64_t values_per_word() const { return is_vector() ? 1 : shape[1]; }
  [[nodiscard]] int held_words() const { return shard ? shard->words : static_cast<int>(shape[0]); }
  [[nodiscard]] WordId first_word() const { return shard ? shard->first : 0; }
  // Biases and attention's scorer have one row, and other kernels than GEMMs and gathers read them.
  [[nodiscard]] bool is_gemm_operand() const { return rows() > 1; }

  [[nodiscard]] bool frozen() const { return group == OptimizerGroup::frozen; }
  // Whether the gradient holds only the rows in use, as for embeddings, and the generator under a sampled softmax.
  [[nodiscard]] bool sparse() const { return !used.gradient_rows.empty(); }
  // Views the value, the gradient or a moment with a row for each word, which makes a vector a column.
  [[nodiscard]] kernels::Matrix by_word(kernels::Matrix matrix) const {
    return is_vector() && matrix.present() ? matrix.as_column() : matrix;
  }
  [[nodiscard]] kernels::Matrix used_gradient() const {
    return sparse() ? by_word(gradient).top(used.size()) : gradient;
  }
};

// The parameters of a model in the order of their declarations, which seeds their initial values.
class ParameterList {
 public:
  // A layer declares its parameters to a module, which gives them the start of their names and their stage. It
  // corresponds to a module of the same model in PyTorch.
  class Module {
   public:
    [[nodiscard]] Module child(std::string_view name) const { return {list_, qualified(name), stage_}; }
    Parameter* declare(std::string_view name, std::vector<std::int64_t> shape,
                       OptimizerGroup group = OptimizerGroup::dense,
                       Initializer initializer = Initializer::uniform) const;

   private:
    friend class ParameterList;
    Module(ParameterList& list, std::string path, Stage stage) : list_(list), path_(std::move(path)), stage_(stage) {}
    [[nodiscard]] std::string qualified(std::string_view name) const { return path_ + '.' + std::string(name); }

    ParameterList& list_;
    std::string path_;
    Stage stage_;
  };

  ParameterList() = default;
  ParameterList(const ParameterList&) = delete;
  ParameterList& operator=(const ParameterList&) = delete;

  [[nodiscard]] Module module(const std::string& name, Stage stage);
  // Whether a tensor of this name belongs to one of the modules, though no layer has declared it.
  [[nodiscard]] bool is_stray(std::string_view tensor) const;
  // Counts the values in all parameters.
  [[nodiscard]] std::int64_t count() const;

  [[nodiscard]] auto begin() { return parameters_.begin(); }
  [[nodiscard]] auto end() { return parameters_.end(); }
  [[nodiscard]] auto begin() const { return parameters_.begin(); }
  [[nodiscard]] auto end() const { return parameters_.end(); }
  [[nodiscard]] std::size_t size() const { return parameters_.size(); }
  [[nodiscard]] const Parameter& operator[](std::size_t index) const { return parameters_[index]; }

 private:
  std::deque<Parameter> parameters_;
  std::vector<std::string> modules_;
};

}  // namespace nmt

#pragma once

#include <vector>

#include "nmt/model/execution_context.h"
#include "nmt/model/parameter.h"
#include "nmt/model/word_groups.h"
#include "nmt/text/vocabulary.h"

namespace nmt {

// Looks up the vectors of words, or of one feature's labels. The gradient has a row for each word in use, so no update
// touches the whole table.
class Embedding {
 public:
  static Parameter* declare(const ParameterList::Module& module, int words, int size, bool frozen) {
    return module.declare("weight", {words, size}, frozen ? OptimizerGroup::frozen : OptimizerGroup::embedding,
                          Initializer::uniform_with_zero_pad);
  }

  Embedding(const ExecutionContext& context, Parameter& table, int max_rows);

  [[nodiscard]] int size() const { return table_.cols(); }
  [[nodiscard]] int vocabulary_size() const { return table_.rows(); }
  [[nodiscard]] const std::vector<WordId>& words() const { return words_; }

  // Uploads the batch's words. A row with kNoIndex is padding: it reads zeros and has no gradient.
  void prepare(std::vector<WordId> words);
  // Uploads where each word's gradient will go.
  void prepare_backward(Write write);

  void forward(Matrix vectors, Write write) const;
  // A tied table's gradient is added to, so the generator's must be there already.
  void backward(Matrix vector_gradient) const;

 private:
  void count_traffic() const;

  ExecutionContext context_;
  Parameter& table_;
  std::vector<WordId> words_;
  IndexBuffer word_buffer_;
  IndexBuffer offsets_;
  IndexBuffer members_;
  IndexBuffer output_rows_;
  WordGroups groups_;
  Matrix fresh_gradient_;  // These are the rows of a sparse gradient that this batch is the first to use.
};

}  // namespace nmt

#pragma once

#include <span>
#include <vector>

#include "nmt/model/embedding.h"
#include "nmt/model/model_options.h"
#include "nmt/model/sequence_batch.h"

namespace nmt {

// What a first layer reads of each token: [word vector; label vectors], where the labels' are joined or summed.
class InputVectors {
 public:
  struct Parameters {
    // Both lists have an entry for the words, which is the table that is given, and then one for each feature.
    Parameters(const ParameterList::Module& module, Parameter* word_table, std::span<const int> vocabulary_sizes,
               std::span<const int> vector_sizes);

    Parameter* words;
    std::vector<Parameter*> features;
  };

  InputVectors(const ExecutionContext& context, const Parameters& parameters, Merge merge, int max_rows);

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] int features() const { return static_cast<int>(tables_.size()) - 1; }
  [[nodiscard]] const std::vector<WordId>& words() const { return tables_[0].embedding.words(); }

  // Returns the size of the vocabulary if a token's word alone decides its vector, and else 0.
  [[nodiscard]] int deciding_words() const { return features() == 0 ? tables_[0].embedding.vocabulary_size() : 0; }

  // Uploads word(sentence, step) and label(sentence, step, feature) for each token of the batch.
  template <class Word, class Label>
  void prepare(const SequenceBatch& sequences, const Word& word, const Label& label) {
    tables_[0].embedding.prepare(sequences.by_row(kNoIndex, word));
    for (int feature = 0; feature < features(); ++feature) {
      tables_[feature + 1].embedding.prepare(
          sequences.by_row(kNoIndex, [&](int sentence, int step) { return label(sentence, step, feature); }));
    }
  }
  void prepare_backward(Write write);

  void forward(Matrix vectors) const;
  // See Embedding::backward.
  void backward(Matrix vector_gradient) const;

 private:
  struct Table {
    Embedding embedding;
    int first_column = 0;
    Write write = Write::overwrite;
  };

  std::vector<Table> tables_;
  int size_ = 0;
};

}  // namespace nmt

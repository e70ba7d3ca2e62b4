#include "nmt/model/input_vectors.h"

namespace nmt {

InputVectors::Parameters::Parameters(const ParameterList::Module& module, Parameter* word_table,
                                     std::span<const int> vocabulary_sizes, std::span<const int> vector_sizes)
    : words(word_table) {
  for (std::size_t entry = 1; entry < vocabulary_sizes.size(); ++entry) {
    features.push_back(Embedding::declare(module.child("feature_embeddings." + std::to_string(entry - 1)),
                                          vocabulary_sizes[entry], vector_sizes[entry], /*frozen=*/false));
  }
}

InputVectors::InputVectors(const ExecutionContext& context, const Parameters& parameters, Merge merge, int max_rows) {
  const auto add = [&](Parameter& table, Write write) {
    if (write == Write::overwrite) size_ += table.cols();
    tables_.push_back({Embedding(context, table, max_rows), size_ - table.cols(), write});
  };
  add(*parameters.words, Write::overwrite);
  for (Parameter* table : parameters.features)
    add(*table, merge == Merge::sum && features() > 0 ? Write::add : Write::overwrite);
}

void InputVectors::prepare_backward(Write write) {
  for (Table& table : tables_) table.embedding.prepare_backward(write);
}

void InputVectors::forward(Matrix vectors) const {
  for (const auto& [embedding, first, write] : tables_)
    embedding.forward(vectors.columns(first, embedding.size()), write);
}

void InputVectors::backward(Matrix vector_gradient) const {
  for (const auto& [embedding, first, write] : tables_)
    embedding.backward(vector_gradient.columns(first, embedding.size()));
}

}  // namespace nmt

#pragma once

#include <memory>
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

// Large weights, so that every nonlinearity matters.
inline std::unique_ptr<Model> tiny_model(kernels::Backend& backend, const ModelOptions& options = tiny_options()) {
  auto model = std::make_unique<Model>(backend, options, Vocabularies{numbered_words(9), numbered_words(11)});
  model->initialize(0.7, 1);
  model->allocate_gradients(100);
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

inline Network network_for(Model& model, const Batch& batch, kernels::Purpose purpose = kernels::Purpose::training) {
  Capacity capacity;
  capacity.include(model.backend(), batch);
  return {model, capacity, purpose};
}

// The gradient in the parameter's own shape, whether it is stored dense or row-sparse.
inline std::vector<float> dense_gradient(kernels::Backend& backend, const Parameter& parameter) {
  if (parameter.kind != Parameter::Kind::embedding) return kernels::to_host(backend, parameter.gradient);
  std::vector<float> dense(parameter.value.size());
  for (int r = 0; r < std::ssize(parameter.used.value_rows); ++r) {
    backend.download(parameter.gradient.row_range(r, 1),
                     &dense[std::ptrdiff_t{parameter.used.value_rows[r]} * parameter.cols]);
  }
  return dense;
}

}  // namespace nmt::test

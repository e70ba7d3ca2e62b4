#pragma once

#include <array>

#include "nmt/model/decoder.h"
#include "nmt/model/encoder.h"
#include "nmt/model/generator.h"

namespace nmt {

// Holds what the layers of a model declare. It allocates nothing, so a checkpoint can be checked against it first.
struct ModelParameters {
  // Throws if the options contradict each other, or the model would be too large.
  ModelParameters(const ModelOptions& given, const VocabularySizes& sizes);

  // Lists the parameters that have a row for each target word. With tied embeddings the first two are the same.
  [[nodiscard]] std::array<Parameter*, 3> by_target_word() const {
    return {decoder.input.words, generator.weight, generator.bias};
  }

  ModelOptions options;  // The sizes are fitted to the vocabularies.
  ParameterList all;
  Encoder::Parameters encoder;
  Decoder::Parameters decoder;
  Generator::Parameters generator;
  std::vector<Generator::Parameters> label_generators;  // Each target feature has one.
};

}  // namespace nmt

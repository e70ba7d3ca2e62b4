#pragma once

#include "nmt/model/decoder.h"
#include "nmt/model/encoder.h"
#include "nmt/model/generator.h"

namespace nmt {

// Holds what the layers of a model declare. It allocates nothing, so a checkpoint can be checked against it first.
struct ModelParameters {
  // Throws if the options contradict each other, or the model would be too large.
  ModelParameters(const ModelOptions& given, const VocabularySizes& sizes);

  ModelOptions options;  // The sizes are fitted to the vocabularies.
  ParameterList all;
  Encoder::Parameters encoder;
  Decoder::Parameters decoder;
  Generator::Parameters generator;
  std::vector<Generator::Parameters> label_generators;  // Each target feature has one.
};

}  // namespace nmt

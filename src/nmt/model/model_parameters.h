#pragma once

#include "nmt/model/decoder.h"
#include "nmt/model/encoder.h"
#include "nmt/model/generator.h"

namespace nmt {

// Holds what the layers of a model declare. It allocates nothing, so a checkpoint can be checked against it first.
struct ModelParameters {
  // Throws if the options contradict each other, or the model would be too large.
  ModelParameters(const ModelOptions& options, int source_words, int target_words);

  ParameterList all;
  Encoder::Parameters encoder;
  Decoder::Parameters decoder;
  Generator::Parameters generator;
};

}  // namespace nmt

#pragma once

#include "nmt/data/batching.h"
#include "nmt/model/model.h"

namespace nmt {

// Sets the generator's bias so that a model which ignores its input predicts each word as often as the targets hold it.
void set_unigram_bias(Model& model, const Batches& batches);

}  // namespace nmt

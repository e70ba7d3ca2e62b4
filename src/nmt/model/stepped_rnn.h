#pragma once

#include <memory>

#include "nmt/model/rnn_layer.h"
#include "nmt/model/sequence_batch.h"

namespace nmt {

// Makes the back end's fused layer if it has one, and otherwise the same layer run step by step on `sequences`. See
// RnnLayer for `id`, and InputProjection for `words`.
[[nodiscard]] std::unique_ptr<kernels::RnnPass> make_rnn_pass(const ExecutionContext& context,
                                                              const SequenceBatch& sequences,
                                                              const RnnParameters& parameters, int id, int words);

}  // namespace nmt

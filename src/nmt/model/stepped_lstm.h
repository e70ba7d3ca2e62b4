#pragma once

#include <memory>

#include "nmt/model/timeline.h"
#include "nmt/model/weights.h"

namespace nmt {

// The back end's fused layer if it has one, and otherwise the same layer run step by step on `timeline`.
[[nodiscard]] std::unique_ptr<kernels::LstmPass> make_lstm_pass(const Context& context, const Timeline& timeline,
                                                                const LstmWeights& weights);

}  // namespace nmt

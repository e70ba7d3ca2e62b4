#pragma once

#include <memory>

#include "nmt/model/timeline.h"
#include "nmt/model/weights.h"

namespace nmt {

// The back end's fused layer if it has one, and otherwise the same layer run step by step on `timeline`. See RnnLayer
// for `site`.
[[nodiscard]] std::unique_ptr<kernels::RnnPass> make_rnn_pass(const Context& context, const Timeline& timeline,
                                                              const RnnWeights& weights, int site);

}  // namespace nmt

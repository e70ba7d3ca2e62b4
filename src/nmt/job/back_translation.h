#pragma once

#include "nmt/train/trainer.h"

namespace nmt {

// Trains the reverse model, or finishes that, and translates the synthetic targets that still need it. `corpus` is the
// run's own, by which it projects the time of all stages. The result is complete if the files are.
[[nodiscard]] TrainingResult back_translate(const RunContext& run, const EncodedCorpus& corpus, Ranks& ranks);

}  // namespace nmt

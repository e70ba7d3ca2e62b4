#pragma once

#include "nmt/train/trainer.h"

namespace nmt {

// Whether each monolingual file has its back-translation.
[[nodiscard]] bool has_back_translations(const TrainOptions& options);

// Trains the reverse model, or finishes that, and translates the monolingual files that still need it. `corpus` is the
// run's own, by which it projects the time of all stages. The result is complete if the files are.
[[nodiscard]] TrainingResult back_translate(const RunContext& run, const EncodedCorpus& corpus, Ranks& ranks);

}  // namespace nmt

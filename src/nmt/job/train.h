#pragma once

#include "nmt/base/log.h"
#include "nmt/base/ranks.h"
#include "nmt/job/prepared_job.h"
#include "nmt/train/stop_token.h"
#include "nmt/train/training_observer.h"

namespace nmt {

// Reads the corpus, makes the model or loads it, and trains until a limit or a request stops it. Bad input is refused
// before the first update. The sink gets the notes on set-up, the warnings and the profile's table, and the observers
// get the progress.
TrainingResult train(const PreparedJob& prepared, Ranks& ranks, LogSink& sink, const Observers& observers,
                     StopToken& stop);

}  // namespace nmt

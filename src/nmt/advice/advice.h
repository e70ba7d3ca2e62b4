#pragma once

#include "nmt/config/option_resolution.h"

namespace nmt {

// Times the job's epoch under each change that applies, and logs them ranked by the time that they save.
void advise(const TrainingJob& job, Log& log);

}  // namespace nmt

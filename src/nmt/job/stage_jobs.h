#pragma once

#include <filesystem>
#include <vector>

#include "nmt/config/option_resolution.h"

// A run with monolingual text or an ensemble trains several models. Each further one is a job of its own, which resumes
// from its own checkpoints, and is neither profiled nor monitored.
namespace nmt {

// Returns the job of the model that translates the other way. It takes the corpus and the machine from `job`, and its
// other options from a preset.
[[nodiscard]] TrainingJob reverse_job(const TrainingJob& job, Ranks& ranks);

// Returns the job of an ensemble's member, from 1 on, which differs from `job` in its seed.
[[nodiscard]] TrainingJob member_job(const TrainingJob& job, int member, const Ranks& ranks);

// Returns the files that an earlier run's further stages have left, and that this run must not take for its own. Throws
// if there are any, unless it may overwrite them.
[[nodiscard]] std::vector<std::filesystem::path> stale_stage_files(const TrainingJob& job);

}  // namespace nmt

#pragma once

#include <cstdint>

#include "nmt/config/option_resolution.h"

// The files of a synthetic corpus. Its targets are written first, and its sources grow as they are translated.
namespace nmt {

// Writes the sentences of each monolingual file as those targets, one a line, and drops the sources of any that had
// other sentences before. Throws if a file has none, or has changed under a model that is already being trained on it.
void write_synthetic_targets(const TrainingJob& job, const Vocabularies& vocabularies, Log& log);

// Returns the files of the synthetic corpus as this rank can read them, since only rank 0 writes them.
[[nodiscard]] CorpusFiles shared_synthetic_files(const TrainingJob& job);

struct WholeLines {
  std::int64_t count = 0;
  std::uint64_t bytes = 0;
};

// A line that a killed run left without its end does not count. A missing file has no lines.
[[nodiscard]] WholeLines whole_lines(const std::string& path);
// Counts the targets that have no source yet.
[[nodiscard]] std::int64_t untranslated_lines(const TrainOptions& options);

}  // namespace nmt

#pragma once

#include <memory>
#include <nlohmann/json.hpp>

#include "nmt/checkpoint/checkpoint.h"
#include "nmt/config/train_options.h"
#include "nmt/data/data_file.h"
#include "nmt/parallel/root_files.h"

namespace nmt {

// A run whose options are settled and checked, with the files that had a say in them. Nothing changes them later.
struct TrainingJob {
  profiler::Stopwatch age;  // -time_limit counts from the start of resolution.
  TrainOptions options;
  nlohmann::json stored_options;            // Checkpoints and records hold these, by flag name.
  std::shared_ptr<const Checkpoint> start;  // -train_from or -resume names this file.
  int start_member = 0;                     // Of an ensemble there, the run takes this member.
  std::string origin;                       // The run first started from this file, if from any.
  std::shared_ptr<const DataFile> data;
  std::shared_ptr<RootFiles> root_files;                // The options may name its copies.
  std::shared_ptr<const PairReader::Kept> piped_pairs;  // A preset has had to read these to measure them.
  std::string defaults_line;                            // This tells the log whose defaults apply, and why.
  std::vector<std::string> warnings;                    // Warnings about the options wait here for the log.
  std::vector<std::string> preset_lines;                // So do the choices of -preset, which only a new run makes.
  bool chose_precision = false;                         // The options have what -precision auto stood for.
  bool updates_vocabularies = false;                    // A run that continues has had its -update_vocab already.
  bool follows_plan = false;  // -resume has found the options of a run that has no checkpoint of its own yet.
  bool recovers = false;  // -resume starts from another file than the latest checkpoint, which is missing or behind.
};

// Merges the other sources of options with those that the table was given: -demo, -resume, a checkpoint, a data file
// and -preset. Then it checks the whole, and gives this rank its device. It throws a UsageError if an option is
// missing, contradicts another or could have no effect. `table` is bound to `options`, and may hold further options
// too.
[[nodiscard]] TrainingJob resolve_options(TrainOptions& options, OptionTable& table, Ranks& ranks);

// Every rank opens what newest_checkpoint finds on rank 0, which alone saves.
[[nodiscard]] std::shared_ptr<const Checkpoint> shared_newest_checkpoint(const std::string& prefix, Texts& warnings,
                                                                         const Ranks& ranks, RootFiles& files);

}  // namespace nmt

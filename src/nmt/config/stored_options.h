#pragma once

#include "nmt/checkpoint/checkpoint.h"
#include "nmt/config/train_options.h"
#include "nmt/data/data_file.h"

// A checkpoint and a data file are sources of options. In each function, `table` is bound to `options`.
namespace nmt {

// Whether the options go on with the checkpoint's own run, and do not start a new one from its weights.
[[nodiscard]] bool continues_run(const Checkpoint& checkpoint, const TrainOptions& options);

// Returns the precision in which the checkpoint's run goes on, on the options' device.
[[nodiscard]] std::string continued_precision(const Checkpoint& checkpoint, const TrainOptions& options);

// Both throw a UsageError if an option was given that contradicts one which the file fixes.
void merge_checkpoint(const Checkpoint& checkpoint, const TrainOptions& options, OptionTable& table);
// This also throws if the file's vocabularies do not suit the checkpoint that the run starts from, if there is one.
void merge_data_file(const DataFile& data, const Checkpoint* start, const TrainOptions& options, OptionTable& table);

}  // namespace nmt

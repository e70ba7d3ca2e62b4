#pragma once

#include "nmt/train/train_options.h"

// How training's options bear on each other, and on those of a checkpoint.
namespace nmt {

class Checkpoint;
class DataFile;

// Gives the sample's files, and those of its settings that were not given.
void apply_demo(OptionTable& table);

// Turns -resume into -train_from and -continue, if the run has a checkpoint.
void apply_resume(TrainOptions& options);

// Takes over the model's options from `-train_from`, and with `-continue` all of the run's that were not given.
// Throws if a given option contradicts the checkpoint.
void inherit_options(const Checkpoint& checkpoint, OptionTable& table, TrainOptions& options);

// Takes over the options that `-data` was made with. Throws if a given one differs, or the vocabularies of `start`.
void adopt_data_options(const DataFile& data, const Checkpoint* start, OptionTable& table);

// Throws if a required option is missing, two contradict each other, or one was given that could have no effect.
void check_options(const TrainOptions& options, const OptionTable& table, bool validates);

}  // namespace nmt

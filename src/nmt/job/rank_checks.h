#pragma once

#include "nmt/base/option_table.h"
#include "nmt/base/ranks.h"
#include "nmt/model/model.h"
#include "nmt/train/training_data.h"

// Each host reads its own configuration and its own files, which may be stale. Ranks that differ would train different
// models, or wait for each other for ever. These checks throw on every rank, and name the first difference.
namespace nmt {

// Paths are left out, since hosts may keep the same file in different places.
void check_same_options(const TrainingJob& job, const OptionTable& table, Ranks& ranks);
void check_same_data(const TrainingData& data, Ranks& ranks);
void check_same_weights(const Model& model, Ranks& ranks);

}  // namespace nmt

#pragma once

#include <cstdint>
#include <limits>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "kernels/operations.h"
#include "nmt/data/pair_formats.h"
#include "nmt/run/schedule.h"

namespace nmt {

// How far a run has come. With the weights and the optimiser's moments, it is all that resuming needs.
struct TrainingState {
  int epoch = 1;      // This epoch is in progress, or about to start.
  int iteration = 0;  // This many of its updates are done.
  Schedule schedule;
  kernels::UpdateCounters updates;
  std::int64_t step = 0;  // Updates count from the run's start, skipped ones included.
  // An update has this many batches over all ranks. The size is 0 where a checkpoint leaves it to -accum_count.
  int group_size = 0;
  std::string corpus;          // A resumed run knows its training pairs by this fingerprint.
  std::string validation_set;  // The best score holds only for the validation pairs with this fingerprint.
  ReadingRules reading_rules = ReadingRules::latest;
  std::optional<double> best_cost;
  double best_loss = std::numeric_limits<double>::max();  // The validation loss at the best cost breaks ties.
  int validations_since_best = 0;
  std::vector<std::string> kept;  // These are the suffixes of the epochs' own checkpoints, oldest first.

  [[nodiscard]] nlohmann::json to_json() const;
  static TrainingState from_json(const nlohmann::json& json, const std::string& path);
};

}  // namespace nmt

#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "kernels/operations.h"
#include "nmt/train/schedule.h"

namespace nmt {

// How far a run has come. With the weights and the optimiser's moments, it is all that resuming needs.
struct TrainingState {
  int epoch = 1;      // the one in progress, or about to start
  int iteration = 0;  // its updates that are done
  Schedule schedule;
  kernels::UpdateCounters updates;
  std::int64_t step = 0;       // updates since the run began, skipped ones included
  int group_size = 0;          // batches in an update, over all ranks; 0 where a checkpoint leaves it to -accum_count
  std::string corpus;          // the training pairs' fingerprint
  std::string validation_set;  // likewise
  std::optional<double> best_cost;
  int validations_since_best = 0;
  std::vector<std::string> kept;  // the epochs' own checkpoints, oldest first, as what follows the prefix

  [[nodiscard]] nlohmann::json to_json() const;
  static TrainingState from_json(const nlohmann::json& json, const std::string& path);
};

}  // namespace nmt

#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "nmt/checkpoint/checkpoint.h"

// The checkpoints that a run has left under its prefix.
namespace nmt {

// Lists them by name. With `temporary`, it lists the unfinished ones of a run that was killed.
[[nodiscard]] std::vector<std::filesystem::path> checkpoints_of(const std::string& prefix, bool temporary = false);

// Returns the epoch that is under way in a checkpoint and the updates done of it, if it holds a run's state.
[[nodiscard]] std::optional<std::pair<int, int>> position_of(const Checkpoint& checkpoint);

// Opens the whole checkpoint that has come furthest. It returns null if there is none, and throws if there are some but
// none can be resumed. `warnings` gets a line for each damaged file that it passes over.
[[nodiscard]] std::unique_ptr<Checkpoint> newest_checkpoint(const std::string& prefix,
                                                            std::vector<std::string>& warnings);

}  // namespace nmt

#include "nmt/translate/model_names.h"

#include <cerrno>
#include <filesystem>

#include "nmt/base/errors.h"
#include "nmt/checkpoint/checkpoint.h"
#include "nmt/io/torch_names.h"
#include "nmt/run/checkpoint_names.h"
#include "nmt/run/training_state.h"

namespace nmt {
namespace {

// A run without validation leaves the best model of an earlier run under its prefix, if it started from that one.
bool is_superseded(const std::string& best, const std::string& latest) try {
  std::error_code unknown;
  if (std::filesystem::last_write_time(latest, unknown) <= std::filesystem::last_write_time(best, unknown))
    return false;
  const Checkpoint checkpoint(latest);
  return !checkpoint.training().is_null() && !TrainingState::from_json(checkpoint.training(), latest).best_cost;
} catch (const Error&) {
  return false;
}

}  // namespace

std::string find_model(const std::string& name) {
  if (name.ends_with(".t7")) return resolve_torch_name(name, kCheckpointExtension);
  // A path that cannot be examined counts as a file, so that opening it gives the reason.
  using enum std::filesystem::file_type;
  const auto type_of = [](const std::string& path) {
    std::error_code unknown;
    return std::filesystem::status(path, unknown).type();
  };
  const std::string best = checkpoint_path(name, kBestSuffix);
  const std::string latest = checkpoint_path(name, kLatestSuffix);
  for (const std::string& path : {name, best, latest}) {
    if (type_of(path) != not_found && type_of(path) != directory)
      return path == best && is_superseded(best, latest) ? latest : path;
  }
  if (type_of(name) == directory || name.ends_with(kCheckpointExtension)) return name;
  throw SystemError(ENOENT, "read", fmt::format("{}, {} or {}", name, best, latest));
}

}  // namespace nmt

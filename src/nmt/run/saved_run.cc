#include "nmt/run/saved_run.h"

#include <algorithm>

#include "nmt/base/errors.h"
#include "nmt/run/checkpoint_names.h"
#include "nmt/run/training_state.h"

namespace nmt {
namespace {

namespace fs = std::filesystem;

// A file that may not be opened, or that a later release wrote, is not damaged. Going on without it would replace it.
std::unique_ptr<Checkpoint> open_if_whole(const fs::path& path, std::vector<std::string>& warnings) {
  (void)File::open(path);
  try {
    auto checkpoint = std::make_unique<Checkpoint>(path);
    (void)position_of(*checkpoint);
    return checkpoint;
  } catch (const NewerFormat&) {
    throw;
  } catch (const Error& error) {
    warnings.emplace_back(error.what());
    return nullptr;
  }
}

}  // namespace

std::vector<fs::path> checkpoints_of(const std::string& prefix, bool temporary) {
  const fs::path folder = fs::path(prefix).parent_path();
  std::vector<fs::path> paths;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.empty() ? "." : folder, missing)) {
    const fs::path name = entry.path().filename();
    if (temporary && name.extension() != AtomicFile::kSuffix) continue;
    if (prefix_of_checkpoint(temporary ? name.stem() : name) == fs::path(prefix).filename().string())
      paths.push_back(folder / name);
  }
  std::ranges::sort(paths);
  return paths;
}

std::optional<std::pair<int, int>> position_of(const Checkpoint& checkpoint) {
  if (checkpoint.training().is_null()) return std::nullopt;
  const TrainingState state = TrainingState::from_json(checkpoint.training(), checkpoint.path());
  return std::pair(state.epoch, state.iteration);
}

std::unique_ptr<Checkpoint> newest_checkpoint(const std::string& prefix, std::vector<std::string>& warnings) {
  const std::vector<fs::path> paths = checkpoints_of(prefix);
  if (paths.empty()) return nullptr;
  const fs::path latest = checkpoint_path(prefix, kLatestSuffix);
  std::unique_ptr<Checkpoint> newest = fs::exists(latest) ? open_if_whole(latest, warnings) : nullptr;
  // A file that has come further may belong to a course that the run has turned back from. Then it is older, and has
  // other options, which is still true after a copy has changed the times.
  const nlohmann::json latest_options = newest ? newest->options() : nlohmann::json();
  const auto written = newest ? fs::last_write_time(latest) : fs::file_time_type::min();
  for (const fs::path& path : paths) {
    if (path.filename() == latest.filename() || fs::last_write_time(path) <= written) continue;
    std::unique_ptr<Checkpoint> other = open_if_whole(path, warnings);
    if (!other || (!latest_options.is_null() && other->options() != latest_options)) continue;
    if (position_of(*other) > (newest ? position_of(*newest) : std::nullopt)) newest = std::move(other);
  }
  if (newest) return newest;
  throw Error("-save_model {} has no checkpoint to resume from: {}. Name another -save_model for a new run", prefix,
              warnings.empty() ? paths[0].string() + " holds no training state" : warnings.back());
}

}  // namespace nmt

#include "nmt/train/run_claim.h"

#include <algorithm>
#include <utility>

#include "nmt/run/checkpoint_names.h"
#include "nmt/run/saved_run.h"

namespace nmt {
namespace {

namespace fs = std::filesystem;

bool is_same_path(const fs::path& first, const fs::path& second) {
  std::error_code missing;
  return fs::equivalent(first, second, missing);
}

// A run that starts from one of the prefix's checkpoints takes up where that left off if it has -continue, or if it
// numbers its epochs on from there, as OpenNMT's recipes do in a loop.
bool goes_on_from_newest(const TrainOptions& options, const Checkpoint& start) {
  const auto position = position_of(start);
  if (!options.continues && (!position || std::pair(options.start_epoch, 0) < *position)) return false;
  const std::string latest = checkpoint_path(options.save_model, kLatestSuffix);
  if (options.continues && (options.resume || is_same_path(start.path(), latest) || !fs::exists(latest))) return true;
  std::vector<std::string> damaged;
  const std::unique_ptr<Checkpoint> newest = newest_checkpoint(options.save_model, damaged);
  return newest && position >= position_of(*newest);
}

std::unique_ptr<LockedFile> lock_prefix(const std::string& prefix) try {
  const std::string latest = checkpoint_path(prefix, kLatestSuffix);
  if (fs::is_directory(latest)) throw Error("{} is a folder", latest);
  return std::make_unique<LockedFile>(prefix + std::string(kLockSuffix), latest);
} catch (const FileBusy&) {
  throw Error("-save_model {} is in use by another run", prefix);
} catch (const std::runtime_error& error) {
  throw Error("-save_model: {}", error.what());
}

}  // namespace

PrefixContents::PrefixContents(const TrainingJob& job) : checkpoints(checkpoints_of(job.options.save_model)) {
  const TrainOptions& options = job.options;
  holds_start =
      std::ranges::any_of(checkpoints, [&](const fs::path& path) { return is_same_path(path, options.train_from); });
  is_own = holds_start && job.start && goes_on_from_newest(options, *job.start);
  if (checkpoints.empty() || is_own || options.overwrite) return;
  refusal = fmt::format("-save_model {} has checkpoints that this run would replace, such as {}. {}",
                        options.save_model, checkpoints[0].filename().string(),
                        job.start ? "Name a new prefix with -save_model"
                                  : "Add -resume to go on from the newest, or -overwrite to replace them");
}

RunClaim::RunClaim(const TrainingJob& job, Log& log) : lock_(lock_prefix(job.options.save_model)), found_(job) {
  const TrainOptions& options = job.options;
  if (!found_.refusal.empty()) throw Error("{}", found_.refusal);
  if (!lock_->is_held()) {
    log.warning("The file system of -save_model {} has no locks, so nothing keeps a second run from it",
                options.save_model);
  }
  std::error_code already_gone;
  for (const fs::path& path : checkpoints_of(options.save_model, /*temporary=*/true)) fs::remove(path, already_gone);
  if (found_.is_own || (options.continues && found_.holds_start)) return;
  replaced_ = found_.checkpoints;
  std::erase_if(replaced_, [&](const fs::path& path) { return is_same_path(path, options.train_from); });
}

void RunClaim::saved(const std::string& path) {
  std::error_code already_gone;
  for (const fs::path& old : std::exchange(replaced_, {})) {
    if (!is_same_path(old, path)) fs::remove(old, already_gone);
  }
}

}  // namespace nmt

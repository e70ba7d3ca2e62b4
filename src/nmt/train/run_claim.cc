#include "nmt/train/run_claim.h"

#include <algorithm>
#include <filesystem>
#include "nmt/train/checkpoint_names.h"

namespace nmt {

namespace fs = std::filesystem;

RunClaim::RunClaim(const TrainOptions& options) {
  const fs::path newest = checkpoint_path(options.save_model, kLatestSuffix);
  std::error_code ignored;
  const bool last_run_was_killed = fs::exists(options.save_model + "_lock", ignored);
  try {
    lock_.emplace(options.save_model + "_lock", newest);
  } catch (const FileBusy&) {
    throw Error("-save_model {} is in use by another run", options.save_model);
  } catch (const Error& error) {
    throw Error("-save_model: {}", error.what());
  }
  if (fs::is_directory(newest)) throw Error("-save_model: {} is a folder", newest.string());

  const std::string stem = fs::path(options.save_model).filename();
  std::vector<fs::path> existing;
  for (const fs::directory_entry& entry : fs::directory_iterator(fs::absolute(newest).parent_path(), ignored)) {
    const fs::path& path = entry.path();
    if (is_checkpoint_name(path.filename().string(), stem)) existing.push_back(path);
    if (path.extension() == AtomicFile::kSuffix && is_checkpoint_name(path.stem().string(), stem))
      fs::remove(path, ignored);
  }
  const auto is_start = [&](const fs::path& path) { return fs::equivalent(path, options.train_from, ignored); };
  holds_start_ = std::ranges::any_of(existing, is_start);
  if (options.overwrite && !(options.continues && holds_start_))
    std::ranges::remove_copy_if(existing, std::back_inserter(replaced_), is_start);
  // A run can be killed between its first files and its first resumable state.
  const bool own = fs::exists(newest) ? options.continues && is_start(newest)
                                      : (options.resume && last_run_was_killed) || (options.continues && holds_start_);
  if (existing.empty() || own || options.overwrite) return;
  throw Error(
      "-save_model {} has checkpoints that this run would replace, such as {}. "
      "Add -resume to go on from the newest, or -overwrite to replace them",
      options.save_model, std::ranges::min(existing).filename().string());
}

void RunClaim::saved(const std::string& path) {
  std::error_code ignored;
  for (const fs::path& old : std::exchange(replaced_, {})) {
    if (!fs::equivalent(old, path, ignored)) fs::remove(old, ignored);
  }
}

}  // namespace nmt

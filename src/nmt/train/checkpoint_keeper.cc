#include "nmt/train/checkpoint_keeper.h"

#include <algorithm>
#include <filesystem>
#include <utility>
#include "nmt/run/checkpoint_names.h"

namespace nmt {

bool CheckpointKeeper::latest_is_stale() const {
  const double minutes = job_.options.save_every_minutes;
  return claim_ != nullptr && minutes > 0 && since_latest_.seconds() >= 60 * minutes;
}

// The best goes first, since the latest records its score and a resumed run would not write it again.
void CheckpointKeeper::save_scheduled(profiler::Profiler* profiler) {
  if (std::exchange(best_is_scheduled_, false)) {
    const profiler::Scope scope(profiler, "save");
    save(kBestSuffix);
  }
  if (std::exchange(latest_is_scheduled_, false)) {
    const profiler::Scope scope(profiler, "save");
    save(kLatestSuffix);
    since_latest_ = {};
  }
}

void CheckpointKeeper::keep_epoch(int epoch, std::optional<double> score) {
  const int limit = job_.options.keep_checkpoints;
  std::vector<std::string>& kept = state_.kept;
  kept.push_back(epoch_suffix(epoch, score));
  const auto surplus = limit > 0 ? std::max<std::ptrdiff_t>(0, std::ssize(kept) - limit) : 0;
  const std::vector<std::string> old(kept.begin(), kept.begin() + surplus);
  kept.erase(kept.begin(), kept.begin() + surplus);
  save(kept.back());
  if (claim_ == nullptr) return;
  for (const std::string& suffix : old) {
    std::error_code already_gone;
    std::filesystem::remove(checkpoint_path(job_.options.save_model, suffix), already_gone);
  }
}

void CheckpointKeeper::save(std::string_view suffix) {
  if (claim_ == nullptr && learner_.model().split() == nullptr) return;
  const std::string path = checkpoint_path(job_.options.save_model, suffix);
  save_checkpoint(path, learner_.model(), {job_.stored_options, state_.to_json(), learner_.stored(), longest_source_});
  if (claim_ == nullptr) return;
  claim_->saved(path);
  observers_.notify(&TrainingObserver::on_save, path);
}

}  // namespace nmt

#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "nmt/config/option_resolution.h"
#include "nmt/io/file.h"

namespace nmt {

// What -save_model already holds, and whether a run may write there.
struct PrefixContents {
  explicit PrefixContents(const TrainingJob& job);

  std::vector<std::filesystem::path> checkpoints;
  bool holds_start = false;  // -train_from is one of them, however the paths are spelled.
  bool is_own = false;       // The run goes on from the newest of them, so it loses nothing.
  std::string refusal;       // A run that may not start finds the reason here.
};

// A run's sole right to the files of -save_model, for as long as this lives.
class RunClaim {
 public:
  // Throws if they cannot be written, if another run is using them, or if they are another run's and -overwrite is not
  // given. It removes the temporary files of a run that was killed.
  RunClaim(const TrainingJob& job, Log& log);

  [[nodiscard]] const PrefixContents& found() const { return found_; }
  // Call it after each save. Once the new run has a checkpoint, those of a run that it replaces are removed.
  void saved(const std::string& path);

 private:
  std::unique_ptr<LockedFile> lock_;
  PrefixContents found_;
  std::vector<std::filesystem::path> replaced_;
};

}  // namespace nmt

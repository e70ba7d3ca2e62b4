#pragma once

#include <filesystem>
#include <optional>

#include "nmt/base/file.h"
#include "nmt/train/train_options.h"

namespace nmt {

// A run's sole right to the files of -save_model, for as long as this lives.
class RunClaim {
 public:
  // Throws if they cannot be written, if another run is using them, or if they are another run's and -overwrite is not
  // given. It removes the temporary files of a run that was killed.
  explicit RunClaim(const TrainOptions& options);

  // Whether -train_from is one of those files, however the paths are spelled.
  [[nodiscard]] bool holds_start() const { return holds_start_; }
  // Call it after each save. Once the new run has a checkpoint, those of a run that it replaces are removed.
  void saved(const std::string& path);

 private:
  bool holds_start_ = false;
  std::vector<std::filesystem::path> replaced_;
  std::optional<LockedFile> lock_;
};

}  // namespace nmt

#pragma once

#include <optional>

#include "nmt/storage/file.h"
#include "nmt/train/train_options.h"

namespace nmt {

// A run's sole right to the files of -save_model, for as long as this lives.
class RunClaim {
 public:
  // Throws if they cannot be written, if another run is using them, or if they are another run's and -overwrite is not
  // given. It removes the temporary files of a run that was killed.
  explicit RunClaim(const TrainOptions& options);

 private:
  std::optional<LockedFile> lock_;
};

}  // namespace nmt

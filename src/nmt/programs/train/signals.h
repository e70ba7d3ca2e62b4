#pragma once

#include "nmt/train/stop_token.h"
#include "nmt/train/training_observer.h"

namespace nmt {

// Turns signals into requests from the first update on. Before that there is nothing to save, so they end the program.
//
// SIGINT, SIGTERM and SIGHUP ask the run to stop, with the signal as the code, and another one more than a second
// later ends the program at once. SIGUSR1 asks for a save. SIGPIPE is ignored: Ctrl-C also ends the `tee` that reads
// the log, and must not cost the last save.
class Signals final : public TrainingObserver {
 public:
  // There is one token, since a process has one set of handlers.
  [[nodiscard]] static StopToken& token();

  void on_start(std::int64_t step) override;
};

}  // namespace nmt

#pragma once

#include <atomic>

namespace nmt {

// Carries requests into a run from another thread, an observer or a signal handler. The run acts on them after the
// current update, and every rank acts on the requests of all.
class StopToken {
 public:
  // Asks the run to save and stop. `code` is the caller's own positive number, which the result gives back. Returns
  // whether this was the first such request.
  bool request_stop(int code = 1) noexcept {
    int none = 0;
    return code_.compare_exchange_strong(none, code);
  }
  // Asks the run to save and go on.
  void request_save() noexcept { save_ = true; }

  [[nodiscard]] int stop_code() const noexcept { return code_; }
  [[nodiscard]] bool take_save_request() noexcept { return save_.exchange(false); }

 private:
  std::atomic<int> code_{0};
  std::atomic<bool> save_{false};
};

}  // namespace nmt

#pragma once

#include <unistd.h>

#include <array>
#include <csignal>

#include "kernels/gpu/module.h"

// A driver runs inside its caller's process. These two keep each from harming the other.
namespace nmt::kernels::opencl {

// A driver that compiles with LLVM takes over the process's signals when it starts, which would undo nohup, for one.
// This puts them back as they were at its construction.
class KeptSignals {
 public:
  KeptSignals() {
    for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals.at(i), nullptr, &actions_.at(i));
  }
  ~KeptSignals() {
    for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals.at(i), &actions_.at(i), nullptr);
  }
  KeptSignals(const KeptSignals&) = delete;
  KeptSignals& operator=(const KeptSignals&) = delete;

 private:
  static constexpr std::array kSignals{SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};

  std::array<struct sigaction, kSignals.size()> actions_{};
};

// A forked child lacks the driver's threads, and would wait for them forever.
inline void refuse_forked_child() {
  static const pid_t first_user = getpid();
  if (getpid() == first_user) return;
  throw DeviceUnavailable(
      "OpenCL does not work in a process that was forked after its parent used it. In Python, take multiprocessing's "
      "start method 'spawn'");
}

}  // namespace nmt::kernels::opencl

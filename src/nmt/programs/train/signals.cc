#include "nmt/programs/train/signals.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>

namespace nmt {
namespace {

using Clock = std::chrono::steady_clock;

StopToken requests;
std::atomic<Clock::time_point> first_stop_time{Clock::time_point::max()};

// A wrapper such as `timeout` signals the process and then its group, and a closing terminal may send SIGHUP twice.
// Only a later signal means that the user insists. Saves are atomic, so that may come at any moment.
void note_signal(int signal) {
  constexpr std::chrono::seconds kSameRequest{1};
  if (signal == SIGPIPE) return;
  if (signal == SIGUSR1) return requests.request_save();
  if (requests.request_stop(signal)) {
    first_stop_time = Clock::now();
  } else if (signal != SIGHUP && Clock::now() - kSameRequest > first_stop_time.load()) {
    _exit(128 + signal);
  }
}

}  // namespace

StopToken& Signals::token() { return requests; }

void Signals::on_start(std::int64_t /*step*/) {
  struct sigaction action{};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGPIPE}) {
    struct sigaction previous{};
    sigaction(signal, nullptr, &previous);
    const bool under_nohup = signal == SIGHUP && previous.sa_handler == SIG_IGN;
    if (!under_nohup) sigaction(signal, &action, nullptr);
  }
}

}  // namespace nmt

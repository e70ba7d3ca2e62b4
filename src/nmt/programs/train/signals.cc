#include "nmt/programs/train/signals.h"

#include <unistd.h>
#include <csignal>

namespace nmt {
namespace {

StopToken requests;

void note_signal(int signal) {
  if (signal == SIGPIPE) return;
  if (signal == SIGUSR1) return requests.request_save();
  // A closing terminal may send SIGHUP twice. With the others the user insists, and saves are atomic.
  if (!requests.request_stop(signal) && signal != SIGHUP) _exit(128 + signal);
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

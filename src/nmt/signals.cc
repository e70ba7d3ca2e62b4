#include "nmt/signals.h"

#include <unistd.h>

#include <atomic>

namespace nmt {
namespace {

constexpr std::array kHandledSignals{SIGINT, SIGTERM, SIGUSR1};
std::atomic<int> stop_signal{0};
std::atomic<bool> save_wanted{false};

void note_signal(int signal) {
  if (signal == SIGUSR1) {
    save_wanted = true;
  } else if (stop_signal.exchange(signal) != 0) {
    _exit(128 + signal);  // the user insists, and saves are atomic
  }
}

}  // namespace

Signals::Signals() {
  stop_signal = 0;
  struct sigaction action{};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < kHandledSignals.size(); ++i) sigaction(kHandledSignals[i], &action, &previous_[i]);
}

Signals::~Signals() {
  for (std::size_t i = 0; i < kHandledSignals.size(); ++i) sigaction(kHandledSignals[i], &previous_[i], nullptr);
}

int Signals::stop_request() { return stop_signal; }

bool Signals::take_save_request() { return save_wanted.exchange(false); }

}  // namespace nmt

#include "nmt/signals.h"

#include <unistd.h>

#include <atomic>

namespace nmt {
namespace {

constexpr std::array kHandledSignals{SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGPIPE};
std::atomic<int> stop_signal{0};
std::atomic<bool> save_wanted{false};

void note_signal(int signal) {
  if (signal == SIGUSR1) {
    save_wanted = true;
  } else if (signal == SIGHUP) {
    int none = 0;
    stop_signal.compare_exchange_strong(none, signal);  // a closing terminal may send it twice
  } else if (signal != SIGPIPE && stop_signal.exchange(signal) != 0) {
    _exit(128 + signal);  // the user insists, and saves are atomic
  }
}

}  // namespace

Signals::Signals() {
  stop_signal = 0;
  struct sigaction action{};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < kHandledSignals.size(); ++i) {
    sigaction(kHandledSignals[i], nullptr, &previous_[i]);
    const bool under_nohup = kHandledSignals[i] == SIGHUP && previous_[i].sa_handler == SIG_IGN;
    if (!under_nohup) sigaction(kHandledSignals[i], &action, nullptr);
  }
}

Signals::~Signals() {
  for (std::size_t i = 0; i < kHandledSignals.size(); ++i) sigaction(kHandledSignals[i], &previous_[i], nullptr);
}

int Signals::stop_request() { return stop_signal; }

bool Signals::take_save_request() { return save_wanted.exchange(false); }

}  // namespace nmt

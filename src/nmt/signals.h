#pragma once

#include <array>
#include <csignal>
#include <exception>

namespace nmt {

// Thrown once a program has put its work in order after a signal.
struct Stopped : std::exception {
  explicit Stopped(int number) : signal(number) {}

  int signal;
};

// While one lives, SIGINT, SIGTERM and SIGHUP ask the program to stop, and a second one ends it at once. SIGUSR1 asks
// for a save. SIGPIPE is ignored: Ctrl-C also ends the `tee` that reads the log, and must not cost the last save.
class Signals {
 public:
  Signals();
  ~Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;

  // The signal that asked to stop, or 0.
  [[nodiscard]] static int stop_request();
  [[nodiscard]] static bool take_save_request();

 private:
  std::array<struct sigaction, 5> previous_{};
};

}  // namespace nmt

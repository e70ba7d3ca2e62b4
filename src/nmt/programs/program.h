#pragma once

#include <exception>
#include <functional>

#include "nmt/options/command_line.h"
#include "nmt/options/help.h"

namespace nmt {

// A program throws this once it has put its work in order after a signal.
struct Stopped : std::exception {
  explicit Stopped(int number) : signal(number) {}
  int signal;
};

// Does what every `main` does around its own work: it parses the arguments into `table`, answers -h and -version, runs
// `body`, and turns an exception into a message. Returns the exit status: 0 done, 2 wrong usage, 128 + N after stopping
// on signal N, and 1 for any other failure.
int run_program(const Program& program, int argc, char** argv, OptionTable& table,
                const std::function<void(const Invocation&)>& body) noexcept;

}  // namespace nmt

#include "nmt/programs/program.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "nmt/base/errors.h"
#include "nmt/base/strings.h"
#include "nmt/base/system.h"
#include "nmt/device/device.h"
#include "nmt/io/output_stream.h"

namespace nmt {
namespace {

std::string help(const Program& program, OptionTable table, const Invocation& invocation) {
  Invocation defaults;
  declare(table, defaults);
  return invocation.help ? help_text(program, table, invocation.help_topic) : help_markdown(program, table);
}

// The first file to be opened would take a closed stream's descriptor, and get its lines. So each closed one is held by
// a file that is open in the other direction, which fails as the closed stream would.
void hold_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
      throw system_error("open", "/dev/null");
  }
}

}  // namespace

int run_program(const Program& program, int argc, char** argv, OptionTable& table,
                const std::function<void(const Invocation&)>& body) noexcept try {
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then gives an error with a path, and not a silent death.
  hold_closed_streams();
  const Invocation invocation =
      parse_command_line({argv + 1, argv + argc}, table, program.takes_operands, !program.reads_own_config);
  if (invocation.help || invocation.markdown) {
    write_file("-", help(program, table, invocation));
  } else if (invocation.version) {
    write_file("-", fmt::format("{} {}\nBack ends:\n{}", program.name, version(), describe_backends()));
  } else {
    body(invocation);
  }
  return 0;
} catch (const Stopped& stopped) {
  return 128 + stopped.signal;
} catch (const UsageError& error) {
  // Each message is one write, so that those of several processes do not mix.
  std::cerr << fmt::format("{0}: {1}\nRun '{0} -h' for examples, or '-h WORD' to find a flag.\n", program.name,
                           escape_controls(error.what()));
  return 2;
} catch (const std::bad_alloc&) {
  std::cerr << program.name << ": out of memory\n";
  return 1;
} catch (const std::exception& error) {
  std::cerr << fmt::format("{}: {}\n", program.name, escape_controls(error.what()));
  return dynamic_cast<const Undecided*>(&error) != nullptr ? 3 : 1;
}

}  // namespace nmt

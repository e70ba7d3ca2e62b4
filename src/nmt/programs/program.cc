#include "nmt/programs/program.h"

#include <csignal>
#include <iostream>

#include "nmt/base/errors.h"
#include "nmt/base/system.h"
#include "nmt/device/device.h"
#include "nmt/options/help.h"

namespace nmt {
namespace {

std::string help(const Program& program, OptionTable table, bool markdown) {
  Invocation defaults;
  declare(table, defaults);
  if (!markdown)
    return fmt::format("Usage: {} {}\n\n{}\n{}", program.name, program.usage, program.summary, help_text(table));
  return fmt::format("# {0}\n\n{2}\n\n    {0} {1}\n\nThis page is the output of `{0} -md`.\n{3}", program.name,
                     program.usage, program.summary, help_markdown(table));
}

}  // namespace

int run_program(const Program& program, int argc, char** argv, OptionTable& table,
                const std::function<void(const Invocation&)>& body) noexcept try {
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then gives an error with a path, and not a silent death.
  const Invocation invocation = parse_command_line({argv + 1, argv + argc}, table, program.takes_operands);
  if (invocation.help || invocation.markdown) {
    std::cout << help(program, table, invocation.markdown);
  } else if (invocation.version) {
    std::cout << fmt::format("{} {}\nBack ends:\n{}", program.name, version(), describe_backends());
  } else {
    body(invocation);
  }
  return 0;
} catch (const Stopped& stopped) {
  return 128 + stopped.signal;
} catch (const UsageError& error) {
  std::cerr << program.name << ": " << error.what() << "\nRun '" << program.name << " -h' for the options.\n";
  return 2;
} catch (const std::bad_alloc&) {
  std::cerr << program.name << ": out of memory\n";
  return 1;
} catch (const std::exception& error) {
  std::cerr << program.name << ": " << error.what() << '\n';
  return 1;
}

}  // namespace nmt

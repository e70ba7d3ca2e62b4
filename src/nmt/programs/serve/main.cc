#include <unistd.h>

#include <csignal>
#include <thread>

#include "nmt/programs/program.h"
#include "nmt/programs/program_log.h"
#include "nmt/serve/translation_server.h"

namespace nmt {
namespace {

// The signals are blocked before any thread starts, so that only the watcher takes them. One that comes while the
// models load waits for it.
sigset_t block_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

// Returns the signal that stopped the server.
int serve(const ServeOptions& options, LogSink& log) {
  std::signal(SIGPIPE, SIG_IGN);  // A log that nobody reads is no reason to stop serving.
  const sigset_t signals = block_stop_signals();
  TranslationServer server(options, log);
  int received = 0;
  std::thread watcher([&] {
    sigwait(&signals, &received);
    server.stop();
  });
  try {
    server.run();
  } catch (...) {
    kill(getpid(), SIGTERM);
    watcher.join();
    throw;
  }
  watcher.join();
  return received;
}

}  // namespace
}  // namespace nmt

int main(int argc, char** argv) {
  using namespace nmt;
  constexpr Program kProgram{"nmt-serve", "-model CHECKPOINT... [-port N] [options]",
                             "Translates over HTTP, with the APIs of LibreTranslate and OpenNMT."};
  ServeOptions options;
  LogOptions logging;
  OptionTable table;
  declare(table, options);
  declare(table, logging);

  return run_program(kProgram, argc, argv, table, [&](const Invocation& invocation) {
    resolve_options(options, table);
    check_paths(invocation, table);
    save_config(invocation, table);
    ProgramLog sink(stderr, logging);
    Log(sink).warnings(table.warnings());
    throw Stopped(sink.noting_errors([&] { return serve(options, sink); }));
  });
}

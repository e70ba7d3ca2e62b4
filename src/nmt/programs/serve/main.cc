#include <unistd.h>

#include <csignal>
#include <future>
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

// A wrapper such as `timeout` signals twice at once, so only a later signal means that the user insists.
void watch_signals(sigset_t signals, TranslationServer& server, std::promise<int> first) {
  constexpr double kSameRequestSeconds = 1;
  int signal = 0;
  sigwait(&signals, &signal);
  const profiler::Stopwatch since_first;
  server.stop();
  first.set_value(signal);
  while (sigwait(&signals, &signal) == 0) {
    if (since_first.seconds() > kSameRequestSeconds) _exit(128 + signal);
  }
}

// Returns the signal that stopped the server.
int serve(const ServeOptions& options, LogSink& log) {
  std::signal(SIGPIPE, SIG_IGN);  // A log that nobody reads is no reason to stop serving.
  const sigset_t signals = block_stop_signals();
  TranslationServer server(options, log);
  std::promise<int> first;
  std::future<int> received = first.get_future();
  std::thread(watch_signals, signals, std::ref(server), std::move(first)).detach();
  try {
    server.run();
  } catch (...) {
    kill(getpid(), SIGTERM);  // The watcher must be done with the server before that ends.
    received.wait();
    throw;
  }
  return received.get();
}

}  // namespace
}  // namespace nmt

int main(int argc, char** argv) {
  using namespace nmt;
  constexpr std::string_view kExamples =
      R"(# Serve a run's best model, with a page at http://localhost:5000.
nmt-serve -model en-de -src_lang en -tgt_lang de)";
  constexpr Program kProgram{"nmt-serve", "-model CHECKPOINT... [-port N] [options]",
                             "Translates over HTTP, with the APIs of LibreTranslate and OpenNMT.", kExamples};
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

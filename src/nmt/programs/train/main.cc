#include <csignal>
#include <utility>
#include "nmt/io/output_checks.h"
#include "nmt/job/train.h"
#include "nmt/monitor/monitor.h"
#include "nmt/monitor/training_log.h"
#include "nmt/programs/program.h"
#include "nmt/programs/train/progress_bar.h"
#include "nmt/programs/train/signals.h"

namespace nmt {
namespace {

// Rank 0 speaks for all ranks, so the others neither log nor serve metrics.
void run_rank(TrainingJob job, Ranks& ranks, const LogOptions& logging, const MonitorOptions& monitoring) {
  ProgramLog log(stdout, ranks.is_root() ? logging : LogOptions{LogLevel::none});
  const MonitorOptions monitors = ranks.is_root() ? monitoring : MonitorOptions{};
  Signals signals;
  TrainingLog lines(log, [](int signal) { return fmt::format("signal {} came", signal); });
  ProgressBar bar(log);
  PrometheusObserver prometheus(monitors, log);
  TensorBoardObserver tensorboard(monitors, log);

  const bool log_is_the_result =
      job.options.dry_run || job.options.advise || (!job.options.saves() && job.options.profiler.output.empty());
  const TrainingResult result = log.noting_errors([&] {
    return train(std::move(job), ranks, log, {&signals, &lines, &bar, &prometheus, &tensorboard}, Signals::token());
  });
  if (log_is_the_result) log.require_written();
  if (result.stop_code != 0) throw Stopped(result.stop_code);
}

}  // namespace
}  // namespace nmt

int main(int argc, char** argv) {
  using namespace nmt;
  constexpr Program kProgram{"nmt-train", "-train_src FILE -train_tgt FILE -save_model PREFIX [options]",
                             "Trains an LSTM translation model on parallel text."};
  TrainOptions options;
  MonitorOptions monitoring;
  LogOptions logging;
  OptionTable table;
  declare(table, options);
  declare(table, monitoring);
  declare(table, logging);

  return run_program(kProgram, argc, argv, table, [&](const Invocation& invocation) {
    std::signal(SIGUSR1, SIG_IGN);  // There is nothing to save yet.
    // A rank that failed before joining would leave the others waiting with no deadline.
    const std::unique_ptr<Ranks> ranks = join_launch(options.parallel.timeout_seconds);
    table.warn_unless({"comm_timeout"}, ranks->size() > 1, "several processes");
    options.batches.ranks = ranks->size();  // A preset divides its update between them.
    TrainingJob job = resolve_options(options, table);
    check_options(monitoring, table, options.saves());
    check_paths(invocation, table);

    // The log and the saved configuration often lie in the model's folder.
    const NewFolders folders("-save_model", ranks->is_root() ? options.save_model : "");
    if (ranks->is_root()) save_config(invocation, table);
    run_rank(std::move(job), *ranks, logging, monitoring);
  });
}

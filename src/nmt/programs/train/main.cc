#include <csignal>

#include "nmt/job/train.h"
#include "nmt/monitor/training_log.h"
#include "nmt/options/config_file.h"
#include "nmt/programs/program.h"
#include "nmt/programs/train/progress_bar.h"
#include "nmt/programs/train/signals.h"

namespace nmt {
namespace {

void run_rank(const PreparedJob& job, Ranks& ranks) {
  ProgramLog log(stdout, job.logging);
  Signals signals;
  TrainingLog lines(log, [](int signal) { return fmt::format("signal {} came", signal); });
  ProgressBar bar(log);
  const TrainingResult result =
      log.noting_errors([&] { return train(job, ranks, log, {&signals, &lines, &bar}, Signals::token()); });
  const TrainOptions& options = job.training.options;
  const bool log_is_the_result =
      options.dry_run || options.advise || (!options.saves() && options.profiler.output.empty());
  if (log_is_the_result) log.require_written();
  if (result.stop_code != 0) throw Stopped(result.stop_code);
}

// A launcher mixes the messages of all its processes, so each says whose it is.
void take_part(TrainFlags& flags, const Invocation& invocation, Ranks& ranks) try {
  RootFiles root_files(ranks);
  if (const std::string config = root_files.own_or_copy(invocation.config); !config.empty())
    read_config(config, flags.table);
  ranks.set_comm_timeout(flags.options.parallel.timeout_seconds);
  run_rank(prepare_job(flags, invocation, ranks), ranks);
} catch (const UsageError& error) {
  if (ranks.size() == 1) throw;
  throw UsageError("{}: {}", ranks.name_of(ranks.rank()), error.what());
} catch (const std::runtime_error& error) {
  if (ranks.size() == 1) throw;
  throw Error("{}: {}", ranks.name_of(ranks.rank()), error.what());
}

}  // namespace
}  // namespace nmt

int main(int argc, char** argv) {
  using namespace nmt;
  constexpr std::string_view kExamples =
      R"(# Try nmt on the sample corpus that comes with it.
nmt-train -demo -save_model demo
# Train a good model on your own text, which has one sentence a line.
nmt-train -preset fast -train_src train.en -train_tgt train.de \
  -valid_src valid.en -valid_tgt valid.de -save_model en-de
# Go on with a run that was stopped.
nmt-train -save_model en-de -resume
# See where an epoch's time goes. Add -gpuid 1 for a GPU.
nmt-train -train_src train.en -train_tgt train.de -save_model timed \
  -end_epoch 1 -profiler_output cpu.json)";
  constexpr Program kProgram{"nmt-train",
                             "-train_src FILE -train_tgt FILE -save_model PREFIX [options]",
                             "Trains an LSTM translation model on parallel text.",
                             kExamples,
                             /*takes_operands=*/false,
                             /*reads_own_config=*/true};
  TrainFlags flags;
  return run_program(kProgram, argc, argv, flags.table, [&](const Invocation& invocation) {
    std::signal(SIGUSR1, SIG_IGN);  // There is nothing to save yet.
    // A rank that failed before joining would leave the others waiting with no deadline.
    const std::unique_ptr<Ranks> ranks = join_launch(flags.options.parallel.timeout_seconds);
    take_part(flags, invocation, *ranks);
  });
}

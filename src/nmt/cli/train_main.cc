#include <csignal>
#include <optional>

#include "nmt/cli/program.h"
#include "nmt/data/data_file.h"
#include "nmt/parallel/placement.h"
#include "nmt/storage/checkpoint.h"
#include "nmt/train/option_rules.h"
#include "nmt/train/training_run.h"

int main(int argc, char** argv) {
  using namespace nmt;
  constexpr Program kProgram{"nmt-train", "-train_src FILE -train_tgt FILE -save_model PREFIX [options]",
                             "Trains an LSTM translation model on parallel text."};
  TrainOptions options;
  RuntimeOptions runtime;
  ParallelOptions parallel;
  OptionTable table;
  declare(table, options);
  declare(table, runtime, &parallel.gpuids);
  declare(table, parallel);

  return run_program(kProgram, argc, argv, table, [&](const Invocation& invocation) {
    std::signal(SIGUSR1, SIG_IGN);  // until there is something to save
    if (options.demo) apply_demo(table);
    apply_resume(options);
    std::optional<Checkpoint> start;
    std::optional<DataFile> data;
    if (!options.train_from.empty()) inherit_options(start.emplace(options.train_from), table, options);
    if (!options.data.empty()) adopt_data_options(data.emplace(options.data), start ? &*start : nullptr, table);
    check_options(options, table, data ? data->valid() != nullptr : !options.valid.empty());
    check_not_an_input("-log_file", runtime.log_file, options.input_files());

    const std::unique_ptr<Ranks> ranks = join_launch(parallel.timeout_seconds);
    place_rank(parallel, *ranks, runtime);
    if (runtime.gpuid == 0 && runtime.precision == kernels::Precision::tf32 && !table.find("precision").given) {
      runtime.precision = kernels::Precision::fp32;  // a GPU's run goes on on the CPU
    }
    if (ranks->is_root()) save_config(invocation, table);
    options.learning_rate = options.initial_learning_rate();

    Log log(stdout, ranks->is_root() ? runtime.log_level : LogLevel::none);
    if (ranks->is_root() && !runtime.log_file.empty()) log.move_to_file(runtime.log_file);
    log.noting_errors([&] {
      run_training(options, runtime, table.to_json(), {start ? &*start : nullptr, data ? &*data : nullptr}, *ranks,
                   log);
    });
  });
}

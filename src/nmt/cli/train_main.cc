#include <csignal>
#include <optional>

#include "nmt/cli/program.h"
#include "nmt/cli/runtime.h"
#include "nmt/storage/checkpoint.h"
#include "nmt/train/option_rules.h"
#include "nmt/train/training_run.h"

int main(int argc, char** argv) {
  using namespace nmt;
  constexpr Program kProgram{"nmt-train", "-train_src FILE -train_tgt FILE -save_model PREFIX [options]",
                             "Trains an LSTM translation model on parallel text."};
  TrainOptions options;
  RuntimeOptions runtime;
  OptionTable table;
  declare(table, options);
  declare(table, runtime);

  return run_program(kProgram, argc, argv, table, [&](const Invocation& invocation) {
    std::signal(SIGUSR1, SIG_IGN);  // until there is something to save
    apply_resume(options);
    std::optional<Checkpoint> start;
    if (!options.train_from.empty()) inherit_options(start.emplace(options.train_from), table, options);
    if (runtime.gpuid == 0 && runtime.precision == kernels::Precision::tf32 && !table.find("precision").given) {
      runtime.precision = kernels::Precision::fp32;  // a GPU's run goes on on the CPU
    }
    check_options(options, table);
    save_config(invocation, table);
    options.learning_rate = options.initial_learning_rate();

    Log log(stdout, runtime.log_level);
    run_training(options, runtime, table.to_json(), start ? &*start : nullptr, log);
  });
}

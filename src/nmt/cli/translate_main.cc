#include <nlohmann/json.hpp>
#include "nmt/cli/program.h"
#include "nmt/cli/runtime.h"
#include "nmt/translate/translation_run.h"

int main(int argc, char** argv) {
  using namespace nmt;
  constexpr Program kProgram{"nmt-translate", "-model CHECKPOINT [-src FILE] [-output FILE] [options]",
                             "Translates text with a trained model, and scores reference translations."};
  TranslateOptions options;
  RuntimeOptions runtime{.precision = kernels::Precision::fp32};
  OptionTable table;
  declare(table, options);
  declare(table, runtime);

  return run_program(kProgram, argc, argv, table, [&](const Invocation& invocation) {
    check_options(options);
    save_config(invocation, table);

    Log log(stderr, runtime.log_level);
    run_translation(options, table.to_json(), *open_backend(runtime, log), log);
  });
}

#include <nlohmann/json.hpp>
#include "nmt/cli/program.h"
#include "nmt/cli/runtime.h"
#include "nmt/storage/file.h"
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
    check_not_an_input("-log_file", runtime.log_file, options.files());
    if (!runtime.log_file.empty()) log.move_to_file(runtime.log_file);
    const nlohmann::json all_options = table.to_json();
    log.noting_errors([&] { run_translation(options, all_options, *open_backend(runtime, log), log); });
  });
}

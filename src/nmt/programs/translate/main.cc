#include <nlohmann/json.hpp>
#include "nmt/base/output_checks.h"
#include "nmt/device/device.h"
#include "nmt/programs/program.h"
#include "nmt/programs/program_log.h"
#include "nmt/programs/translate/translation_run.h"

int main(int argc, char** argv) {
  using namespace nmt;
  constexpr Program kProgram{"nmt-translate", "-model CHECKPOINT [-src FILE] [-output FILE] [options]",
                             "Translates text with a trained model, and scores reference translations."};
  TranslateOptions options;
  DeviceOptions device{.precision = kernels::Precision::fp32};
  LogOptions logging;
  OptionTable table;
  declare(table, options);
  declare(table, device);
  declare(table, logging);

  return run_program(kProgram, argc, argv, table, [&](const Invocation& invocation) {
    check_options(options);
    save_config(invocation, table);

    check_not_an_input("-log_file", logging.file, options.files());
    ProgramLog sink(stderr, logging);
    Log log(sink);
    const nlohmann::json all_options = table.to_json();
    sink.noting_errors([&] { run_translation(options, all_options, *open_backend(device, log), log); });
  });
}

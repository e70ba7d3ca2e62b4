#include <nlohmann/json.hpp>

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
    check_options(options, table);
    options.precision_given = table.find("precision").given;
    options.search.needs_scores = logging.level <= LogLevel::info || options.output_format == OutputFormat::jsonl;
    warn_of_idle_options(device, device.gpuid > 0, table);
    check_paths(invocation, table);
    check_writable(options.profiler);
    save_config(invocation, table);

    ProgramLog sink(stderr, logging);
    Log log(sink);
    log.warnings(table.warnings());
    const nlohmann::json all_options = table.to_json();
    sink.noting_errors([&] { run_translation(options, device, all_options, log); });
  });
}

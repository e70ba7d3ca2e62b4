#include <nlohmann/json.hpp>

#include "nmt/device/device.h"
#include "nmt/io/output_checks.h"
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
    resolve_options(options, table);
    options.search.needs_scores = logging.level <= LogLevel::info || options.writes_scores();
    table.warn_unless({"time"}, logging.level <= LogLevel::info, "-log_level INFO");
    warn_of_idle_options(device, device.gpuid > 0, table);
    check_paths(invocation, table);
    check_writable(options.profiler);
    if (!options.save_metrics.empty() && options.save_metrics != "-")
      check_writable("-save_metrics", options.save_metrics);

    ProgramLog sink(stderr, logging);
    Log log(sink);
    log.warnings(table.warnings());
    sink.noting_errors([&] {
      auto files = std::make_unique<ModelFiles>(options.models, log, options.search.uses_shortlist);
      check_attention_options(files->attends_to_tokens(), table);
      if (!table.find("precision").given) files->adopt_stored_precision(device);
      save_config(invocation, table);
      run_translation(std::move(files), options, device, table.to_json(), sink);
    });
  });
}

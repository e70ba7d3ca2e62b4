#include <nlohmann/json.hpp>

#include "nmt/io/output_checks.h"
#include "nmt/programs/program.h"
#include "nmt/programs/program_log.h"
#include "nmt/programs/translate/translation_run.h"

int main(int argc, char** argv) {
  using namespace nmt;
  constexpr std::string_view kExamples =
      R"(# Translate a file with the best model of the run en-de.
nmt-translate -model en-de -src test.en -output test.out
# Translate a web page, with a client's terms.
nmt-translate -model en-de -src page.html -glossary terms.csv
# Score the translations against references, in BLEU and chrF.
nmt-translate -model en-de -src test.en -tgt test.de -output test.out)";
  constexpr Program kProgram{"nmt-translate", "-model CHECKPOINT [-src FILE] [-output FILE] [options]",
                             "Translates text with a trained model, and scores reference translations.", kExamples};
  TranslateOptions options;
  LogOptions logging;
  OptionTable table;
  declare(table, options);
  declare(table, logging);

  return run_program(kProgram, argc, argv, table, [&](const Invocation& invocation) {
    resolve_options(options, table);
    options.call.search.needs_scores = logging.level <= LogLevel::info || options.writes_scores();
    table.warn_unless({"time"}, logging.level <= LogLevel::info, "-log_level INFO");
    check_paths(invocation, table);
    check_writable(options.profiler);
    if (!options.save_metrics.empty() && options.save_metrics != "-")
      check_writable("-save_metrics", options.save_metrics);

    ProgramLog sink(stderr, logging);
    Log log(sink);
    log.warnings(table.warnings());
    sink.noting_errors([&] {
      Translator translator(options.load, log);
      // A profile has the precision that runs.
      if (!options.load.precision_is_set) {
        const bool is_int8 = translator.options().device.precision == kernels::Precision::int8;
        table.adapt("precision", {is_int8 ? "int8" : "fp32"}, "the model's files");
      }
      save_config(invocation, table);
      run_translation(translator, options, table.to_json(), sink);
    });
  });
}

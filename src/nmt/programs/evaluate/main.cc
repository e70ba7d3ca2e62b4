#include <nlohmann/json.hpp>

#include "nmt/evaluation/evaluation_job.h"
#include "nmt/evaluation/summary.h"
#include "nmt/io/output_stream.h"
#include "nmt/programs/program.h"
#include "nmt/programs/program_log.h"
#include "nmt/translate/model_names.h"

namespace nmt {
namespace {

enum class SummaryFormat : std::uint8_t { text, json };

// In `-reference REF OUT...` the flag has taken the systems' files too.
void find_systems(EvaluationOptions& options) {
  if (!options.systems.empty() || options.references.size() < 2) return;
  options.systems.assign(options.references.begin() + 1, options.references.end());
  options.references.resize(1);
}

}  // namespace
}  // namespace nmt

int main(int argc, char** argv) {
  using namespace nmt;
  constexpr std::string_view kExamples =
      R"(# Score a file of translations.
nmt-evaluate -reference test.de test.out
# Compare a model with those, and write a page with its worst lines.
nmt-evaluate -reference test.de test.out -model en-de -src test.en \
  -html test.html)";
  constexpr Program kProgram{
      "nmt-evaluate", "-reference FILE TRANSLATIONS... [options]",
      "Scores any system's translations in BLEU, chrF and word error rate, and compares systems.", kExamples};
  EvaluationOptions options;
  SummaryFormat format = SummaryFormat::text;
  LogOptions logging;
  OptionTable table;
  declare(table, options);
  table.add_choice("format", format, {"text", "json"}, "How the scores are printed.");
  declare(table, logging);

  return run_program(kProgram, argc, argv, table, [&](const Invocation& invocation) {
    find_systems(options);
    // The check that no output replaces an input must see the files, and not a prefix.
    for (std::string& model : options.models) model = find_model(model);
    check_paths(invocation, table);
    save_config(invocation, table);
    ProgramLog sink(stderr, logging);
    Log log(sink);
    log.warnings(table.warnings());
    const Evaluation evaluation = sink.noting_errors([&] { return run_evaluation(options, table, {}, log); });
    using Json = nlohmann::ordered_json;
    write_file("-", format == SummaryFormat::text
                        ? summary_text(evaluation)
                        : to_json(evaluation).dump(1, ' ', false, Json::error_handler_t::replace) + '\n');
  });
}

#include "nmt/base/output_checks.h"
#include "nmt/checkpoint/averaging.h"
#include "nmt/programs/program.h"

int main(int argc, char** argv) {
  using namespace nmt;
  constexpr Program kProgram{"nmt-export", "-model CHECKPOINT... -output FILE [options]",
                             "Writes a weights-only model for shipping, from one checkpoint or the mean of several."};
  Texts models;
  std::string output;
  StoredType precision = StoredType::fp32;
  OptionTable table;
  table.section("Options");
  table.add_paths("model", models, "The checkpoint, or several of one architecture to average. Required.");
  table.add_path("output", output, "The file to write. Required.").writes();
  table.add_choice("precision", precision, {"fp32", "bf16"}, "How weights are stored. bf16 halves the file.");

  return run_program(kProgram, argc, argv, table, [&](const Invocation& invocation) {
    check_paths(invocation, table);
    save_config(invocation, table);
    if (models.empty()) throw UsageError("-model is required");
    if (output.empty()) throw UsageError("-output is required");
    if (!can_replace(output)) throw UsageError("-output must be a regular file, and {} is not", output);
    check_writable("-output", output);
    export_average(models, output, precision);
  });
}

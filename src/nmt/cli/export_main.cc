#include "nmt/cli/program.h"
#include "nmt/storage/export.h"

int main(int argc, char** argv) {
  using namespace nmt;
  constexpr Program kProgram{"nmt-export", "-model CHECKPOINT... -output FILE [options]",
                             "Writes a weights-only model for shipping, from one checkpoint or the mean of several."};
  ExportOptions options;
  OptionTable table;
  declare(table, options);
  return run_program(kProgram, argc, argv, table, [&](const Invocation& invocation) {
    save_config(invocation, table);
    export_model(options);
  });
}

#include "nmt/cli/program.h"
#include "nmt/data/preprocess.h"

int main(int argc, char** argv) {
  using namespace nmt;
  constexpr Program kProgram{"nmt-preprocess", "-train_src FILE -train_tgt FILE -save_data PREFIX [options]",
                             "Turns parallel text into vocabularies and one binary file, for nmt-train -data."};
  PreprocessOptions options;
  OptionTable table;
  declare(table, options);
  return run_program(kProgram, argc, argv, table, [&](const Invocation& invocation) {
    check_options(options, table);
    save_config(invocation, table);
    Log log(stdout, options.log_level);
    preprocess(options, log);
  });
}

#include "nmt/programs/bench/bench_run.h"
#include "nmt/programs/program.h"
#include "nmt/programs/program_log.h"

int main(int argc, char** argv) {
  using namespace nmt;
  constexpr std::string_view kExamples =
      R"(# Time a grid that comes with nmt: training with each GEMM library.
nmt-bench -config configs/grids/libraries.yaml -output results)";
  constexpr Program kProgram{"nmt-bench", "-config GRID -output FOLDER [options]",
                             "Times training or translation at every point of a grid of settings.", kExamples};
  BenchOptions options;
  OptionTable table;
  declare(table, options);
  return run_program(kProgram, argc, argv, table, [&](const Invocation& invocation) {
    check_options(options, table);
    check_paths(invocation, table);
    save_config(invocation, table);
    ProgramLog sink(stderr);
    Log log(sink);
    run_bench(options, grid_points(table), log);
  });
}

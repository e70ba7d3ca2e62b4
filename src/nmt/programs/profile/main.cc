#include "nmt/programs/profile/profile_tool.h"
#include "nmt/programs/program.h"

int main(int argc, char** argv) {
  using namespace nmt;
  constexpr std::string_view kExamples =
      R"(# Explain the record of nmt-train -profiler_output.
nmt-profile show cpu.json
# Explain two steps of a torch.profiler trace.
nmt-profile show trace.json.gz -steps 3-4
# Estimate the record's epoch on a GPU.
nmt-profile predict cpu.json -device a100 -output gpu.json
# Compare two runs node by node, as a table and as a page.
nmt-profile compare cpu.json gpu.json
nmt-profile report cpu.json gpu.json -output report.html)";
  constexpr Program kProgram{"nmt-profile", "show|compare|report|export|calibrate|predict [FILE...] [options]",
                             "Explains, compares and predicts profiles. It reads records, traces of PyTorch and "
                             "Chrome, logs of nmt, OpenNMT or "
                             "OpenNMT-py, and pasted trees.",
                             kExamples, true};
  ProfileToolOptions options;
  OptionTable table;
  declare(table, options);
  return run_program(kProgram, argc, argv, table, [&](const Invocation& invocation) {
    follow_output_name(invocation.operands, options, table);
    check_paths(invocation, table);
    save_config(invocation, table);
    run_profile_tool(invocation.operands, options, table);
  });
}

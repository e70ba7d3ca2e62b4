#include "nmt/programs/profile/profile_tool.h"
#include "nmt/programs/program.h"

int main(int argc, char** argv) {
  using namespace nmt;
  constexpr Program kProgram{
      "nmt-profile", "show|compare|report|export|calibrate|predict [FILE...] [options]",
      "Explains, compares and predicts profiles. It reads records, logs of nmt or OpenNMT, and pasted trees.", true};
  ProfileToolOptions options;
  OptionTable table;
  declare(table, options);
  return run_program(kProgram, argc, argv, table, [&](const Invocation& invocation) {
    check_paths(invocation, table);
    save_config(invocation, table);
    run_profile_tool(invocation.operands, options, table);
  });
}

#pragma once

#include <string>
#include <string_view>

#include "nmt/base/option_table.h"

namespace nmt {

// What a program says of itself.
struct Program {
  std::string_view name;
  std::string_view usage;
  std::string_view summary;
  std::string_view examples;  // These are a shell's lines of up to 78 columns, each command under a comment.
  bool takes_operands = false;
  bool reads_own_config = false;  // The file that -config names may be on another host.
};

// Without a topic this fits one screen. `all` lists every option, and any other word those that mention it. Throws a
// UsageError if none does.
[[nodiscard]] std::string help_text(const Program& program, const OptionTable& table, std::string_view topic);
// Returns the program's page of the manual.
[[nodiscard]] std::string help_markdown(const Program& program, const OptionTable& table);

}  // namespace nmt

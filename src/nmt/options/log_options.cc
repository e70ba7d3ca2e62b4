#include "nmt/options/log_options.h"

#include "nmt/base/option_table.h"

namespace nmt {

void declare(OptionTable& table, LogOptions& options) {
  table.section("Log", Restart::never).per_process();
  table.add_choice("log_level", options.level, {"DEBUG", "INFO", "WARNING", "ERROR", "NONE"},
                   "The least important lines to log. DEBUG adds a line for each request of nmt-serve. An error that "
                   "ends the program is always shown.");
  table
      .add_path("log_file", options.file,
                "Append the log to this file instead. A name that ends in .json gets JSON lines.")
      .writes({{.format = Output::Format::log}});
  const auto is_tag = [](std::string_view text) { return text.find_first_of("[]\n\r") == std::string_view::npos; };
  table.add_text("log_tag", options.tag, "a text without brackets", is_tag, "Start each line of the log with this.");
  table.unsupported("disable_logs hook_file tok_* idx_files");
}

}  // namespace nmt

#pragma once

#include <string>

#include "nmt/base/option_table.h"

namespace nmt {

// Gives the options of a YAML mapping, or of OpenNMT's `name = value` lines. The command line beats them.
void read_config(const std::string& path, OptionTable& table, Source source = Source::config_file);

// Returns every option that has a value, as YAML, with its origin in a comment.
[[nodiscard]] std::string config_text(const OptionTable& table);

}  // namespace nmt

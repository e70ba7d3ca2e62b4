#pragma once

#include <string>

#include "nmt/base/option_table.h"

namespace nmt {

// Gives the options of a YAML mapping, or of OpenNMT's `name = value` lines. Those already given keep their values.
void read_config(const std::string& path, OptionTable& table);

// Writes every option that has a value, as YAML.
void write_config(const std::string& path, const OptionTable& table);

}  // namespace nmt

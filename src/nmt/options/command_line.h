#pragma once

#include <string>
#include <utility>
#include <vector>

#include "nmt/base/option_table.h"

namespace nmt {

// Every program has these flags, which only the command line can give.
struct Invocation {
  std::string config;
  std::string save_config;
  bool help = false;
  std::string help_topic;
  bool markdown = false;
  bool version = false;
  Texts operands;  // These arguments belong to no flag.
};

void declare(OptionTable& table, Invocation& invocation);

// Gives the table its options from the arguments, then from the file that `-config` names. It takes `-flag value`,
// `--flag value` and `--flag=value`; a boolean alone is true, and a list takes every value up to the next flag.
Invocation parse_command_line(const std::vector<std::string>& arguments, OptionTable& table,
                              bool takes_operands = false, bool reads_config = true);

// Does the same for flags that come by name, as Python's keyword arguments do.
using NamedFlags = std::vector<std::pair<std::string, Texts>>;
Invocation give_flags(const NamedFlags& flags, OptionTable& table);

// Throws if any output of the program is also one of its inputs or another output.
void check_paths(const Invocation& invocation, const OptionTable& table);
// Does what -save_config asks, if it was given.
void save_config(const Invocation& invocation, const OptionTable& table);

}  // namespace nmt

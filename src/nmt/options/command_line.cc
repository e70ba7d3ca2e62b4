#include "nmt/options/command_line.h"

#include "nmt/base/errors.h"
#include "nmt/base/numbers.h"
#include "nmt/io/byte_source.h"
#include "nmt/io/output_checks.h"
#include "nmt/io/output_stream.h"
#include "nmt/options/config_file.h"
#include "nmt/options/opennmt_flags.h"

namespace nmt {
namespace {

// A flag starts with a hyphen, but "-" is the standard stream and a negative number is a value.
bool is_flag(std::string_view argument) {
  return argument.size() > 1 && argument[0] == '-' && argument.find_first_of("0123456789.") != 1;
}

}  // namespace

void declare(OptionTable& table, Invocation& invocation) {
  table.section("Command line only");
  table.add_path("config", invocation.config,
                 "Read options from this file: YAML, or lines of name = value. The command line beats it.");
  table.add_path("save_config", invocation.save_config,
                 "Write all options to this file as YAML, each with where its value came from, and carry on.");
  table.add_text(
      "help", invocation.help_topic, "a word, or all", [](std::string_view) { return true; },
      "Print examples, or the options that mention a word, or all options, and exit. -h is the same.");
  table.add("md", invocation.markdown, "Print the options as Markdown and exit.");
  table.add("version", invocation.version, "Print the version and the back ends, and exit.");
}

Invocation parse_command_line(const std::vector<std::string>& arguments, OptionTable& table, bool takes_operands,
                              bool reads_config) {
  Invocation invocation;
  OptionTable own;
  declare(own, invocation);

  for (auto next = arguments.begin(); next != arguments.end();) {
    std::string_view flag = *next++;
    if (!is_flag(flag)) {
      if (!takes_operands) throw UsageError("unexpected argument '{}': every value follows its -flag", flag);
      invocation.operands.emplace_back(flag);
      continue;
    }
    flag.remove_prefix(flag.starts_with("--") ? 2 : 1);
    const std::size_t equals = flag.find('=');
    const std::string_view name = flag.substr(0, equals);
    if (name == "h" || name == "help") {
      // The topic may be written as a flag, as in -h -layers.
      const bool has_topic = next != arguments.end() && (!is_flag(*next) || next + 1 == arguments.end());
      const std::string_view topic = equals != std::string_view::npos ? flag.substr(equals + 1)
                                     : has_topic                      ? std::string_view(*next)
                                                                      : "";
      return {.help = true,
              .help_topic = std::string(topic.substr(std::min(topic.find_first_not_of('-'), topic.size())))};
    }
    OptionTable& owner = own.has(name) ? own : table;
    if (owner.is_unsupported(name)) {
      Texts values;
      if (equals != std::string_view::npos) values.emplace_back(flag.substr(equals + 1));
      while (next != arguments.end() && !is_flag(*next)) values.push_back(*next++);
      give_opennmt_flag(name, values, {}, table);
      continue;
    }
    const Option& option = owner.find(name);
    if (option.is_given()) throw UsageError("-{} is given twice, perhaps under an older name", name);

    Texts values;
    if (equals != std::string_view::npos) values.emplace_back(flag.substr(equals + 1));
    // In a program with operands, all lists are of numbers or of name=number, and what follows those is an operand.
    const auto continues_list = [&](const std::string& text) {
      const std::size_t start = values.back().find('=') == std::string::npos ? 0 : text.find('=') + 1;
      return option.is_list() && (!takes_operands || number_in<double>(text.substr(start)));
    };
    while (next != arguments.end() && !is_flag(*next) && (values.empty() || continues_list(*next)))
      values.push_back(*next++);
    if (values.empty() && !option.is_boolean()) throw UsageError("-{} needs a value: {}", name, option.takes);
    owner.give(name, values.empty() ? Texts{"true"} : values);
  }
  if (reads_config && !invocation.config.empty()) read_config(invocation.config, table);
  return invocation;
}

Invocation give_flags(const NamedFlags& flags, OptionTable& table) {
  Invocation invocation;
  OptionTable own;
  declare(own, invocation);
  for (const auto& [name, values] : flags) {
    OptionTable& owner = name == "config" || name == "save_config" ? own : table;
    owner.is_unsupported(name) ? give_opennmt_flag(name, values, {}, table) : owner.give(name, values);
  }
  if (!invocation.config.empty()) read_config(invocation.config, table);
  return invocation;
}

void check_paths(const Invocation& invocation, const OptionTable& table) {
  std::vector<NamedPath> paths = paths_of(table);
  for (const std::string& operand : invocation.operands) paths.push_back({.path = operand});
  paths.push_back({"config", invocation.config});
  paths.push_back({"save_config", invocation.save_config, true, {.may_replace = "config"}});
  check_paths(paths, table.has("overwrite") && table.find("overwrite").value() == OptionValue(true));
}

void save_config(const Invocation& invocation, const OptionTable& table) {
  if (invocation.save_config.empty()) return;
  const std::string text = config_text(table);
  // The file that was read has the user's own comments.
  if (same_file(invocation.config, invocation.save_config) &&
      read_text(File::open(invocation.config), text.size()) != text)
    keep_copy(invocation.config);
  write_file(invocation.save_config, text);
}

}  // namespace nmt

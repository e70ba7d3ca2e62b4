#include "nmt/options/help.h"

#include <fmt/format.h>

#include <sstream>

namespace nmt {
namespace {

std::string wrapped(const std::string& text) {
  constexpr std::string_view kIndent = "     ";
  constexpr std::size_t kWidth = 80;
  std::string result;
  std::string line(kIndent);
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (line.size() + 1 + word.size() > kWidth) {
      result += line + '\n';
      line = kIndent;
    }
    line += ' ' + word;
  }
  return result + line + '\n';
}

}  // namespace

std::string help_text(const OptionTable& table) {
  std::string text;
  std::string section;
  for (const Option& option : table.options()) {
    if (option.section != section) text += fmt::format("\n{}:\n", section = option.section);
    const std::string default_value = to_text(option.default_value);
    text += fmt::format("  -{} ({}{})\n{}", option.name, option.takes,
                        default_value.empty() ? "" : "; default " + default_value, wrapped(option.help));
  }
  return text;
}

std::string help_markdown(const OptionTable& table) {
  std::string text;
  std::string section;
  for (const Option& option : table.options()) {
    if (option.section != section) {
      text += fmt::format("\n## {}\n\n| Option | Takes | Default | Meaning |\n|---|---|---|---|\n",
                          section = option.section);
    }
    text += fmt::format("| `-{}` | {} | {} | {} |\n", option.name, option.takes, to_text(option.default_value),
                        option.help);
  }
  return text;
}

}  // namespace nmt

#include "nmt/options/help.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <functional>

#include "nmt/base/errors.h"
#include "nmt/base/flag_suggestions.h"
#include "nmt/base/strings.h"

namespace nmt {
namespace {

// Fills lines of 80 columns. The first starts with `line`, and the others with `indent` spaces.
std::string wrapped(std::string_view text, std::string line = "", std::size_t indent = 0) {
  constexpr std::size_t kWidth = 80;
  std::string result;
  for (const std::string_view word : split_at(text, ' ')) {
    if (line.size() + word.size() > kWidth) {
      result.append(line, 0, line.size() - 1) += '\n';
      line.assign(indent, ' ');
    }
    line.append(word) += ' ';
  }
  return result.append(line, 0, line.size() - 1) + '\n';
}

std::string overview(const Program& program, const OptionTable& table) {
  std::string text = "Examples:\n";
  for (const std::string_view line : split_at(program.examples, '\n')) text += fmt::format("  {}\n", line);
  Texts topics;
  for (const Option& option : table.options()) {
    const std::string topic = lower_ascii(option.section);
    if (std::ranges::count(topics, topic) == 0) topics.push_back(topic);
  }
  topics.pop_back();  // The flags that every program has come last.
  return text + '\n' + wrapped(program.summary) + wrapped(program.usage, fmt::format("Usage: {} ", program.name), 7) +
         '\n' +
         wrapped(fmt::format("-h all lists the flags. -h WORD finds them by a word, or by a topic: {}.",
                             fmt::join(topics, ", ")));
}

std::string listing(const OptionTable& table, const std::function<bool(const Option&)>& is_wanted) {
  constexpr std::size_t kIndent = 6;
  std::string text;
  std::string section;
  for (const Option& option : table.options()) {
    if (!is_wanted(option)) continue;
    if (option.section != section) text += fmt::format("{}{}:\n", text.empty() ? "" : "\n", section = option.section);
    const std::string default_value = to_text(option.default_value);
    text += wrapped(fmt::format("({}{})", option.takes, default_value.empty() ? "" : "; default " + default_value),
                    fmt::format("  -{} ", option.name), kIndent);
    text += wrapped(option.help, std::string(kIndent, ' '), kIndent);
  }
  return text;
}

// A common word is in many descriptions. So if it also names options or a section, those descriptions are only listed.
std::string search(const OptionTable& table, std::string_view topic) {
  const auto spaced = [](std::string_view text) {
    std::string words = lower_ascii(text);
    std::ranges::replace_if(words, [](char sign) { return sign == '_' || sign == '-'; }, ' ');
    return ' ' + words;
  };
  const auto has_word = [&](std::string_view text) { return spaced(text).find(spaced(topic)) != std::string::npos; };
  const auto is_named = [&, counterpart = counterpart_of(topic, table)](const Option& option) {
    return &option == counterpart || has_word(option.name) || has_word(option.section);
  };
  const auto is_mentioned = [&](const Option& option) { return has_word(option.help) || has_word(option.takes); };

  const std::string named = listing(table, is_named);
  Texts others;
  for (const Option& option : table.options()) {
    if (is_mentioned(option) && !is_named(option)) others.push_back('-' + option.name);
  }
  if (named.empty() && others.empty()) throw UsageError("no flag mentions '{}'{}", topic, did_you_mean(topic, table));
  if (named.empty()) return listing(table, is_mentioned);
  return others.empty() ? named : named + '\n' + wrapped(fmt::format("See also {}", fmt::join(others, ", ")));
}

}  // namespace

std::string help_text(const Program& program, const OptionTable& table, std::string_view topic) {
  if (topic.empty()) return overview(program, table);
  return topic == "all" ? listing(table, [](const Option&) { return true; }) : search(table, topic);
}

std::string help_markdown(const Program& program, const OptionTable& table) {
  std::string text =
      fmt::format("# {0}\n\n{2}\n\n    {0} {1}\n\n```sh\n{3}\n```\n\nThis page is the output of `{0} -md`.\n",
                  program.name, program.usage, program.summary, program.examples);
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

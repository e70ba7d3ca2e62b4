#include "nmt/options/config_file.h"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "nmt/errors.h"
#include "nmt/storage/file.h"
#include "nmt/text/line_reader.h"

namespace nmt {
namespace {

struct Setting {
  std::string name;
  std::string value;
  int line;
};

std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(" \t") - first + 1);
}

bool is_blank_or_comment(std::string_view line) { return trimmed(line).empty() || trimmed(line).starts_with('#'); }

std::vector<std::string> read_lines(const std::string& path) {
  constexpr std::size_t kMaxBytes = std::size_t{1} << 20U;
  std::vector<std::string> lines;
  std::size_t bytes = 0;
  LineReader reader(path);
  while (const auto line = reader.next()) {
    bytes += line->size() + 1;
    if (bytes > kMaxBytes) throw UsageError("{} is past the limit of {} bytes for a configuration", path, kMaxBytes);
    lines.emplace_back(*line);
  }
  return lines;
}

bool holds_assignments(const std::vector<std::string>& lines) {
  const auto first = std::ranges::find_if_not(lines, is_blank_or_comment);
  return first != lines.end() && first->find('=') < first->find(':');
}

std::vector<Setting> parse_assignments(const std::vector<std::string>& lines, const std::string& path) {
  std::vector<Setting> settings;
  int number = 0;
  for (const std::string_view line : lines) {
    ++number;
    if (is_blank_or_comment(line)) continue;
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos) throw UsageError("{}, line {}: expected 'name = value'", path, number);
    settings.push_back(
        {std::string(trimmed(line.substr(0, equals))), std::string(trimmed(line.substr(equals + 1))), number});
  }
  return settings;
}

std::vector<Setting> parse_yaml(const std::vector<std::string>& lines, const std::string& path) try {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  std::vector<Setting> settings;
  for (const YAML::Node& document : YAML::LoadAll(text)) {
    if (document.IsNull()) continue;
    if (!document.IsMap()) throw UsageError("{}, line {}: expected 'name: value'", path, document.Mark().line + 1);
    for (const auto& entry : document) {
      const int line = entry.first.Mark().line + 1;
      if (!entry.second.IsScalar() && !entry.second.IsNull()) {
        throw UsageError("{}, line {}: {} takes one value, not a list or a mapping", path, line, entry.first.Scalar());
      }
      settings.push_back({entry.first.Scalar(), entry.second.Scalar(), line});
    }
  }
  return settings;
} catch (const YAML::Exception& error) {
  throw UsageError("{}, line {}: not valid YAML: {}", path, error.mark.line + 1, error.msg);
}

}  // namespace

void read_config(const std::string& path, OptionTable& table) {
  const std::vector<std::string> lines = read_lines(path);
  std::set<std::string> seen;
  for (const Setting& setting : holds_assignments(lines) ? parse_assignments(lines, path) : parse_yaml(lines, path)) {
    const std::string place = fmt::format("{}, line {}: ", path, setting.line);
    if (!seen.insert(setting.name).second) throw UsageError("{}{} is set twice", place, setting.name);
    if (!table.find(setting.name, place).given) table.give(setting.name, setting.value, place);
  }
}

void write_config(const std::string& path, const OptionTable& table) {
  YAML::Emitter yaml;
  yaml << YAML::BeginMap;
  for (const Option& option : table.options()) {
    const std::string text = to_text(option.value());
    if (!text.empty()) yaml << YAML::Key << option.name << YAML::Value << text;
  }
  yaml << YAML::EndMap;
  const std::string text = std::string(yaml.c_str()) + '\n';

  // Renaming would replace a link or a device, such as /dev/stdout, where the user means to write through it.
  const std::filesystem::file_status status = std::filesystem::symlink_status(path);
  if (path == "-" || (exists(status) && !is_regular_file(status))) {
    File::create(path).write(text);
    return;
  }
  AtomicFile output(path);
  output.file().write(text);
  output.commit();
}

}  // namespace nmt

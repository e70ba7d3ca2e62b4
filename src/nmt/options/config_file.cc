#include "nmt/options/config_file.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>
#include <sstream>

#include "nmt/base/errors.h"
#include "nmt/base/file.h"
#include "nmt/text/line_reader.h"

namespace nmt {
namespace {

struct Setting {
  std::string name;
  Texts values;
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

std::vector<Setting> parse_assignments(const std::vector<std::string>& lines, const std::string& path,
                                       const OptionTable& table) {
  std::vector<Setting> settings;
  int number = 0;
  for (const std::string_view line : lines) {
    ++number;
    if (is_blank_or_comment(line)) continue;
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos) throw UsageError("{}, line {}: expected 'name = value'", path, number);
    const std::string name(trimmed(line.substr(0, equals)));
    const std::string value(trimmed(line.substr(equals + 1)));
    // As in OpenNMT, spaces separate a list's values, unless they are part of a file's name.
    std::error_code unknown;
    const bool splits = table.has(name) && table.find(name).is_list() && !std::filesystem::exists(value, unknown);
    std::istringstream words(value);
    settings.push_back({name, splits ? Texts(std::istream_iterator<std::string>(words), {}) : Texts{value}, number});
  }
  return settings;
}

// At a token that can start no value, such as a stray comma, yaml-cpp reads empty documents for ever.
class StallDetector final : public YAML::EventHandler {
 public:
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(position_, mark.pos) == mark.pos) throw YAML::ParserException(mark, "unexpected character");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}

 private:
  int position_ = -1;
};

std::vector<Setting> parse_yaml(const std::vector<std::string>& lines, const std::string& path,
                                const OptionTable& table) try {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  std::istringstream stream(text);
  StallDetector detector;
  for (YAML::Parser parser(stream); parser.HandleNextDocument(detector);) {
  }
  std::vector<Setting> settings;
  for (const YAML::Node& document : YAML::LoadAll(text)) {
    if (document.IsNull()) continue;
    if (!document.IsMap()) throw UsageError("{}, line {}: expected 'name: value'", path, document.Mark().line + 1);
    for (const auto& entry : document) {
      const int line = entry.first.Mark().line + 1;
      const std::string& name = entry.first.Scalar();
      if (entry.second.IsSequence() && table.has(name) && table.find(name).is_list()) {
        settings.push_back({name, entry.second.as<Texts>(), line});
        continue;
      }
      if (!entry.second.IsScalar() && !entry.second.IsNull()) {
        throw UsageError("{}, line {}: {} takes one value, not a list or a mapping", path, line, name);
      }
      settings.push_back({name, {entry.second.Scalar()}, line});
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
  for (const Setting& setting :
       holds_assignments(lines) ? parse_assignments(lines, path, table) : parse_yaml(lines, path, table)) {
    const std::string place = fmt::format("{}, line {}: ", path, setting.line);
    if (!seen.insert(setting.name).second) throw UsageError("{}{} is set twice", place, setting.name);
    if (!table.find(setting.name, place).given) table.give(setting.name, setting.values, place);
  }
}

void write_config(const std::string& path, const OptionTable& table) {
  YAML::Emitter yaml;
  yaml << YAML::BeginMap;
  for (const Option& option : table.options()) {
    const OptionValue value = option.value();
    if (to_text(value).empty()) continue;
    yaml << YAML::Key << option.name << YAML::Value;
    std::holds_alternative<Texts>(value) ? yaml << YAML::Flow << std::get<Texts>(value) : yaml << to_text(value);
  }
  yaml << YAML::EndMap;
  write_file(path, std::string(yaml.c_str()) + '\n');
}

}  // namespace nmt

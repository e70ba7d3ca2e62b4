#include "nmt/options/config_file.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <optional>
#include <set>
#include <sstream>

#include "nmt/base/errors.h"
#include "nmt/base/numbers.h"
#include "nmt/io/line_reader.h"
#include "nmt/options/opennmt_flags.h"
#include "nmt/options/opennmt_py.h"
#include "nmt/unicode/normalisation.h"

namespace nmt {
namespace {

struct Setting {
  std::string name;
  std::optional<Texts> values;  // A null leaves the option at its default.
  int line;
};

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

// Cuts the right side of an assignment into its values. Quotes group words, and a # after a space starts a comment.
Texts assigned_values(std::string_view text, bool is_list) {
  Texts values;
  for (; !text.empty() && !text.starts_with('#'); text = trimmed(text)) {
    const std::size_t quote_end = text[0] == '"' || text[0] == '\'' ? text.find(text[0], 1) : std::string_view::npos;
    if (quote_end != std::string_view::npos) {
      values.emplace_back(text.substr(1, quote_end - 1));
      text.remove_prefix(quote_end + 1);
      continue;
    }
    // As in OpenNMT, spaces separate a list's values.
    const std::size_t end = is_list ? text.find_first_of(" \t") : std::min(text.find(" #"), text.find("\t#"));
    values.emplace_back(trimmed(text.substr(0, end)));
    text.remove_prefix(std::min(end, text.size()));
  }
  return values.empty() && !is_list ? Texts{""} : values;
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
    // OpenNMT also saves the flags that only a command line can use.
    if (name == "h" || name == "md" || name == "config" || name == "save_config") continue;
    const std::string value(trimmed(line.substr(equals + 1)));
    std::error_code unknown;
    const bool is_list = table.has(name) && table.find(name).is_list();
    const bool is_path = table.has(name) && table.find(name).is_path;
    Setting& setting = settings.emplace_back(Setting{name, assigned_values(value, is_list), number});
    if (is_path && std::filesystem::exists(value, unknown)) setting.values = Texts{value};
    if (setting.values == Texts{"null"} && value.starts_with("null") && !is_path) setting.values.reset();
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

// OpenNMT-py lists its corpora in a mapping under `data`.
Texts keys_of(const YAML::Node& mapping) {
  Texts keys;
  for (const auto& entry : mapping) {
    keys.push_back(entry.first.Scalar());
    if (keys.back() == "data" && entry.second.IsMap()) keys.insert(keys.end(), {"data.path_src", "data.path_tgt"});
  }
  return keys;
}

// YAML also writes whole numbers as 0x10 and as 50_000.
std::string in_decimal(std::string number) {
  const std::string written = number;
  std::erase(number, '_');
  std::uint64_t value = 0;
  const char* end = number.data() + number.size();
  if (number.size() > 2 && number.starts_with("0x")) {
    const auto [stop, error] = std::from_chars(number.data() + 2, end, value, 16);
    if (error == std::errc{} && stop == end) return std::to_string(value);
  }
  return number_in<double>(number.substr(number.starts_with('+') ? 1 : 0)) ? number : written;
}

Setting yaml_setting(const YAML::Node& key, const YAML::Node& value, const std::string& path,
                     const OptionTable& table) {
  const int line = key.Mark().line + 1;
  const std::string& name = key.Scalar();
  if (name == "<<")
    throw UsageError("{}, line {}: YAML's merge key is not read. List the options themselves", path, line);
  if (value.IsNull()) return {name, std::nullopt, line};
  const Option* option = table.has(name) ? &table.find(name) : nullptr;
  if (value.IsSequence() && option != nullptr && option->is_list()) return {name, value.as<Texts>(), line};
  if (!value.IsScalar()) throw UsageError("{}, line {}: {} takes one value, not a list or a mapping", path, line, name);
  const bool is_number = option != nullptr && (std::holds_alternative<int>(option->default_value) ||
                                               std::holds_alternative<std::vector<int>>(option->default_value) ||
                                               std::holds_alternative<double>(option->default_value));
  return {name, Texts{is_number ? in_decimal(value.Scalar()) : value.Scalar()}, line};
}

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
    refuse_opennmt_py(keys_of(document), path, table);
    for (const auto& entry : document) settings.push_back(yaml_setting(entry.first, entry.second, path, table));
  }
  return settings;
} catch (const YAML::Exception& error) {
  throw UsageError("{}, line {}: not valid YAML: {}", path, error.mark.line + 1, error.msg);
}

// Other readers would take a bare 2024, 1:30 or no for a number, a time or a boolean.
void write_text(const std::string& text, YAML::Emitter& yaml) {
  static const std::set<std::string> booleans{"y", "n", "yes", "no", "on", "off", "true", "false"};
  const std::string lower = lower_ascii(text);
  const bool is_numeric = lower.find_first_not_of("0123456789abcdefintoxz_.:+- ") == std::string::npos &&
                          lower.find_first_of("0123456789.+-") == 0;
  if (is_numeric || booleans.contains(lower)) yaml << YAML::DoubleQuoted;
  yaml << text;
}

// YAML 1.1 reads 1e-05 as text, and 1.0e-05 as a number.
void write_scalar(std::string text, YAML::Emitter& yaml) {
  const std::size_t exponent = text.find('e');
  if (number_in<double>(text) && exponent != std::string::npos && text.find('.') == std::string::npos)
    text.insert(exponent, ".0");
  yaml << text;
}

}  // namespace

void read_config(const std::string& path, OptionTable& table, Source source) {
  const std::vector<std::string> lines = read_lines(path);
  std::set<std::string> seen;
  for (const Setting& setting :
       holds_assignments(lines) ? parse_assignments(lines, path, table) : parse_yaml(lines, path, table)) {
    const Origin origin{source, fmt::format("{}, line {}", path, setting.line)};
    if (!seen.insert(setting.name).second) throw UsageError("{}{} is set twice", origin.prefix(), setting.name);
    if (table.is_unsupported(setting.name)) {
      if (setting.values) give_opennmt_flag(setting.name, *setting.values, origin, table);
    } else if (table.find(setting.name, origin).origin.source != source && setting.values) {
      // An older name of the option may have set it, earlier in the file.
      table.give(setting.name, *setting.values, origin);
    }
  }
}

std::string config_text(const OptionTable& table) {
  YAML::Emitter yaml;
  yaml << YAML::BeginMap;
  for (const Option& option : table.options()) {
    const auto [value, source] = option.requested.value_or(std::pair(option.value(), option.origin));
    if (to_text(value).empty()) continue;
    yaml << YAML::Key << option.name << YAML::Value;
    if (option.is_list() && !std::holds_alternative<std::string>(value)) {
      yaml << YAML::Flow << YAML::BeginSeq;
      for (const std::string& item : stored_texts(to_json(value)))
        option.is_path ? write_text(item, yaml) : write_scalar(item, yaml);
      yaml << YAML::EndSeq;
    } else {
      std::holds_alternative<std::string>(value) ? write_text(to_text(value), yaml)
                                                 : write_scalar(to_text(value), yaml);
    }
    // A line break in a path would end the comment, and start an option.
    std::string origin = source.text();
    std::ranges::replace_if(origin, [](unsigned char byte) { return byte < ' '; }, ' ');
    yaml << YAML::Comment(origin);
  }
  yaml << YAML::EndMap;
  return std::string(yaml.c_str()) + '\n';
}

}  // namespace nmt
